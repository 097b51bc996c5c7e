// Operators that read the text of strings.
#include "onnx/lower/strings.h"

#include <array>

#include "onnx/lower/host_results.h"
#include "onnx/lower/ml.h"
#include "onnx/lower/regex_syntax.h"
#include "onnx/region.h"

namespace kaon::onnx {
namespace {

constexpr std::size_t kMaxSeparators = 256;

Value strings_input(const NodeContext& node, std::size_t index) {
  if (node.input_type(index) != DataType::String)
    invalid_model("input ", index, " is ", node.input_type(index), ", expected string");
  return node.input(index);
}

Value one_string(Builder& b, std::string_view text) { return strings_constant(b, std::array{text}); }

Value each_element(Builder& b, const host::Operation& operation, const Values& inputs, DataType type) {
  return b.host(host::built_in(operation), inputs,
                {result_of_shape(type, inputs[0]->shape), scratch_result()})[0];
}

Value make_strings(const NodeContext& node, const host::Operation& operation, const Values& inputs) {
  node.region().note_text();
  return each_element(node.builder(), operation, inputs, DataType::String);
}

// Gives each string's parts along a new last axis, and their number.
Values make_parts(const NodeContext& node, const host::Operation& operation, Values inputs,
                  bool needs_scratch) {
  Builder& b = node.builder();
  node.region().note_text();
  const Value x = strings_input(node, 0);
  inputs.insert(inputs.begin(), flattened(b, x));
  const Dim count = inputs[0]->shape[0];
  std::vector<Builder::HostResult> results{
      {DataType::String, {count, std::nullopt}}, scratch_result(), {DataType::Int64, {count}}};
  if (needs_scratch) results.push_back(scratch_result());
  const Values values = b.host(host::built_in(operation), std::move(inputs), results);
  return {b.reshape(values[0], joined(x->shape, {values[0]->shape[1]})), b.reshape(values[2], x->shape)};
}

Value concat(NodeContext& node, Builder& b) {
  const Value x = strings_input(node, 0), y = strings_input(node, 1);
  const Dims shape = b.broadcast_shape(x->shape, y->shape);
  return make_strings(node, host::JoinTexts{}, {b.broadcast(x, shape), b.broadcast(y, shape)});
}

Value split(NodeContext& node, Builder& b) {
  const Values results =
      make_parts(node, host::SplitTexts{node.int_attribute("maxsplit", -1)},
                 {one_string(b, ""), one_string(b, node.string_attribute("delimiter", ""))}, false);
  node.set_output(1, results[1]);
  return results[0];
}

Value full_match(NodeContext& node, Builder& b) {
  return each_element(b, host::MatchTexts{parse_regex(node.string_attribute("pattern"))},
                      {strings_input(node, 0)}, DataType::Bool);
}

// If all are dropped, one empty string is left.
Value without_stop_words(NodeContext& node, Builder& b, Value words) {
  const auto folded = [&](Value x) {
    return node.flag("is_case_sensitive") ? x
                                          : each_element(b, host::ChangeCase{false}, {x}, DataType::String);
  };
  const Value stops = strings_constant(b, node.strings_attribute("stopwords"));
  const Value kept = b.gather(
      words, b.compact(Formula(b, positions_among(b, folded(words), folded(stops))).equals(stops->shape[0])),
      0);
  return b.slice(b.concat({kept, one_string(b, "")}, 0), 0, 0, max(kept->shape[0], 1));
}

Value normalize(NodeContext& node, Builder& b) {
  const Value x = strings_input(node, 0);
  Value words = x->rank() == 2 ? drop_axes(b, x, {0}) : node.input(0, 1);
  if (!node.strings_attribute("stopwords").empty()) words = without_stop_words(node, b, words);
  const std::size_t action = node.choice("case_change_action", {"NONE", "LOWER", "UPPER"});
  if (action != 0) words = make_strings(node, host::ChangeCase{action == 2}, {words});
  return x->rank() == 2 ? b.unsqueeze(words, 0) : words;
}

Value tokenize(NodeContext& node, Builder& b) {
  const auto separators = node.strings_attribute("separators");
  if (separators.size() > kMaxSeparators) unsupported("there are more than ", kMaxSeparators, " separators");
  const bool by_characters = separators.size() == 1 && separators[0].empty();
  host::Tokenize how{
      {}, !separators.empty() && !by_characters, node.int_attribute("mincharnum"), node.flag("mark")};
  if (how.least_characters < 1) invalid_model("'mincharnum' is ", how.least_characters);
  if (how.are_separators) {
    std::ranges::transform(separators, std::back_inserter(how.patterns), parse_regex);
  } else {
    how.patterns = {parse_regex(by_characters ? "(?s)." : node.string_attribute("tokenexp"))};
  }
  return make_parts(node, how, {one_string(b, node.string_attribute("pad_value"))}, true)[0];
}

}  // namespace

Value cast_strings(const NodeContext& node, Value x, DataType type) {
  Builder& b = node.builder();
  const DataType number = type == DataType::String ? x->type : type;
  const DataType widest = is_floating(number)          ? DataType::Float64
                          : number == DataType::UInt64 ? number
                                                       : DataType::Int64;
  if (type == DataType::String) return make_strings(node, host::PrintNumbers{}, {b.cast(x, widest)});
  return b.host(host::built_in(host::ParseNumbers{widest}), {x}, {result_of_shape(widest, x->shape)})[0];
}

Value ranked(Builder& b, Value x) {
  return x->type == DataType::String ? each_element(b, host::RankTexts{}, {x}, DataType::Int64) : x;
}

Value equal_strings(Builder& b, Value x, Value y) {
  const Value ranks = ranked(b, b.concat({flattened(b, x), flattened(b, y)}, 0));
  const auto part = [&](const Dim& start, Value like) {
    return b.reshape(b.slice(ranks, 0, start, like->element_count()), like->shape);
  };
  return b.apply(ScalarOp::Equal, {part(0, x), part(x->element_count(), y)});
}

Family strings_family() {
  return {"Strings",
          {
              {kOnnx, "RegexFullMatch", 20, full_match,
               "No Unicode classes. Only the case of ASCII can be ignored."},
              {kOnnx, "StringConcat", 20, concat},
              {kOnnx, "StringNormalizer", 10, normalize, "The case changes as in the locale C.UTF-8."},
              {kOnnx, "StringSplit", 20, split, "An empty string has no parts."},
              {kMicrosoft, "Tokenizer", 1, tokenize, "Patterns are as in RegexFullMatch."},
          }};
}

}  // namespace kaon::onnx
