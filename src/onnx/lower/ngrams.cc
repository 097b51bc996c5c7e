// Counts n-grams. Each is found token by token, as in a trie: its start so far and its next token are one
// key.
#include <algorithm>

#include "onnx/lower/ml.h"

namespace kaon::onnx {
namespace {

// Each token of an n-gram, at each skip, adds nodes to the graph.
constexpr std::int64_t kMaxLength = 16, kMaxSkip = 64;

// For each window of `tokens` [rows, n], the row of `grams` that it spells, or else their number.
// Tokens are less than `radix`.
Value find_grams(Builder& b, Value tokens, Value grams, const Dim& radix, std::int64_t step) {
  const std::int64_t length = grams->shape[1].constant_term();
  const Dim size = size_of_axis(b, tokens, 1), windows = max(size - (length - 1) * step, 0);
  Formula found(b, b.size(0)), known = found;
  for (std::int64_t i = 0; i < length; ++i) {
    const Value keys = known * radix + pick(b, grams, 1, i);
    const Value next = b.slice(tokens, 1, min(size, i * step), windows);
    found = found.like(positions_among(b, found * radix + next, keys));
    known = known.like(positions_among(b, keys, keys));
  }
  return found;
}

// For each window of each length and skip, the n-gram's place in the pool, or else `missing`.
Value find_all(NodeContext& node, Builder& b, Value x, std::int64_t missing) {
  const Value pool = b.constant(strings_or_ints(node, "pool_strings", "pool_int64s"));
  const Value tokens = positions_among(b, x, pool), pooled = positions_among(b, pool, pool);
  Ints starts = node.ints_attribute("ngram_counts");
  starts.push_back(pool->shape[0].constant_term());
  if (!std::ranges::is_sorted(starts) || starts[0] < 0) invalid_model("ngram_counts does not fit the pool");
  const std::int64_t longest = std::min(node.int_attribute("max_gram_length"), std::ssize(starts) - 1);
  const std::int64_t skips = node.int_attribute("max_skip_count");
  if (longest > kMaxLength || skips > kMaxSkip) {
    unsupported("an n-gram may have ", kMaxLength, " tokens and skip ", kMaxSkip);
  }
  Values places{filled(b, 0, DataType::Int64, {x->shape[0], 0})};
  for (std::int64_t length = 1, first = 0; length <= longest; ++length) {
    const std::int64_t size = starts[length] - starts[length - 1], count = size / length;
    const Value grams = b.reshape(b.slice(pooled, 0, starts[length - 1], size), {count, length});
    const bool is_wanted = count > 0 && length >= node.int_attribute("min_gram_length");
    for (std::int64_t skip = 0; is_wanted && skip <= (length > 1 ? skips : 0); ++skip) {
      const Formula row(b, find_grams(b, tokens, grams, pool->shape[0] + 1, skip + 1));
      places.push_back(where(row < count, row + first, missing));
    }
    first += count;
  }
  return b.concat(places, 1);
}

Value count_grams(NodeContext& node, Builder& b) {
  const Value x = rows_input(node);
  Ints columns = node.ints_attribute("ngram_indexes");
  if (columns.empty() || std::ranges::min(columns) < 0) invalid_model("ngram_indexes must list columns");
  // One more column takes the windows that are not in the pool.
  const Dim rows = x->shape[0], width = Dim(std::ranges::max(columns)) + 1;
  columns.push_back(width.constant_term());
  const Value places = find_all(node, b, x, std::ssize(columns) - 1);
  const Value cells = positions(b, rows, 0, 2) * (width + 1) + b.gather(list_constant(b, columns), places, 0);
  const Value table = b.scatter(filled(b, 0, DataType::Float32, {rows * (width + 1)}), cells,
                                filled(b, 1, DataType::Float32, cells->shape), Combine::Sum);
  Formula counts(b, b.slice(b.reshape(table, {rows, width + 1}), 1, 0, width));
  const std::size_t mode = node.choice("mode", {"TF", "IDF", "TFIDF"});
  if (mode == 1) counts = counts.at_most(1);
  if (mode != 0 && node.has_attribute("weights")) {
    const Value listed = list_constant(b, node.ints_attribute("ngram_indexes"));
    counts = counts * b.scatter(filled(b, 0, DataType::Float32, {width}), listed,
                                floats_constant(node, "weights", listed->shape), Combine::Assign);
  }
  return node.input(0)->rank() == 1 ? b.squeeze(counts, 0) : counts;
}

}  // namespace

Family ngrams_family() {
  return {"N-grams", {{kOnnx, "TfIdfVectorizer", 9, count_grams, "At most 16 tokens, and 64 skipped."}}};
}

}  // namespace kaon::onnx
