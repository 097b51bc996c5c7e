#include "data/random_inputs.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "data/names.h"
#include "formats/elements.h"
#include "support/failure.h"
#include "support/text.h"

namespace kaon::cli {
namespace {

constexpr std::size_t kChunkElements = 16384;
// Values are drawn as doubles, which hold every integer up to this one.
constexpr double kMaxExactInteger = 0x1p53;

// Floats lie between the two; integers lie from `low` up to, and not including, `high`.
struct Range {
  double low;
  double high;
};

Range parse_range(std::string_view text, DataType type) {
  const std::size_t colon = text.find(':');
  const std::optional<double> low = parse_number<double>(text.substr(0, colon));
  const auto high = colon == std::string_view::npos ? low : parse_number<double>(text.substr(colon + 1));
  if (!low || !high || !std::isfinite(*high - *low) || *low > *high) {
    fail(ErrorCode::InvalidArgument, "expected LOW:HIGH, in that order, or one value");
  }
  for (const double bound : {*low, *high}) {
    if (is_integer(type) && (bound != std::trunc(bound) || std::abs(bound) >= kMaxExactInteger)) {
      fail(ErrorCode::InvalidArgument, "an integer input needs whole numbers below 2^53");
    }
  }
  return {*low, *high};
}

// The standard fixes the engine's output but not that of its distributions, so none of those is used.
Tensor draw(DataType type, const Shape& shape, Range range, std::seed_seq& seed) {
  std::mt19937_64 engine(seed);
  const bool whole = is_integer(type);
  Tensor tensor(type, shape);
  std::vector<double> chunk;
  for (std::size_t done = 0; done < tensor.size(); done += chunk.size()) {
    chunk.resize(std::min(kChunkElements, tensor.size() - done));
    for (double& value : chunk) {
      const double offset = (range.high - range.low) * (static_cast<double>(engine() >> 11U) * 0x1p-53);
      value = range.low + (whole ? std::floor(offset) : offset);
    }
    convert_elements({chunk, {static_cast<std::int64_t>(chunk.size())}}, type,
                     static_cast<std::byte*>(tensor.mutable_data()) + done * size_of(type));
  }
  return tensor;
}

std::vector<std::string> free_axis_names(std::span<const TensorInfo> inputs) {
  std::vector<std::string> names;
  for (const TensorInfo& input : inputs) {
    for (const Axis& axis : input.shape) {
      if (!axis.size && !axis.name.empty() && !index_of(names, axis.name)) names.push_back(axis.name);
    }
  }
  return names;
}

class AxisSizes {
 public:
  AxisSizes(std::span<const TensorInfo> inputs, std::span<const std::string> assignments) {
    const std::vector<std::string> names = free_axis_names(inputs);
    for (const std::string& text : assignments) {
      concerning("--size " + text, [&] {
        const Assignment size = parse_assignment(names, text, "axis");
        sizes_[names[size.index]] = parse_size(size.value);
      });
    }
  }

  void learn(const TensorInfo& input, const Shape& shape) {
    for (std::size_t axis = 0; axis < std::min(input.shape.size(), shape.rank()); ++axis) {
      if (!input.shape[axis].name.empty()) sizes_.emplace(input.shape[axis].name, shape[axis]);
    }
  }

  Shape shape_of(const TensorInfo& input, Console& console) {
    std::vector<std::int64_t> sizes;
    for (const Axis& axis : input.shape) {
      if (axis.size) {
        sizes.push_back(*axis.size);
      } else if (axis.name.empty()) {
        console.note(
            fmt::format("axis {} of '{}' is taken as 1; set it with --shape", sizes.size(), input.name));
        sizes.push_back(1);
      } else {
        const auto [size, is_new] = sizes_.emplace(axis.name, 1);
        if (is_new)
          console.note(fmt::format("axis '{0}' is taken as 1; set it with --size {0}=N", axis.name));
        sizes.push_back(size->second);
      }
    }
    return Shape(sizes);
  }

 private:
  std::map<std::string, std::int64_t> sizes_;
};

// The values of an option INPUT=VALUE, by input.
template <class Value, class Parse>
std::map<std::size_t, Value> per_input(std::string_view option, std::span<const std::string> assignments,
                                       std::span<const TensorInfo> inputs, const InputSlots& slots,
                                       const Parse& parse) {
  std::map<std::size_t, Value> values;
  for (const std::string& text : assignments) {
    concerning(fmt::format("{} {}", option, text), [&] {
      const auto [input, value] = parse_assignment(names_of(inputs), text, "input");
      if (slots[input]) fail(ErrorCode::InvalidArgument, "this input comes from a file");
      values[input] = parse(value, inputs[input].type);
    });
  }
  return values;
}

}  // namespace

std::int64_t parse_size(std::string_view text) {
  const std::optional<std::int64_t> size = parse_number<std::int64_t>(text);
  if (!size || *size < 0) fail(ErrorCode::InvalidArgument, "'{}' is not a size", text);
  return *size;
}

Shape parse_shape(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::vector<std::int64_t> sizes;
  for (std::size_t start = 0; !text.empty() && start <= text.size();) {
    const std::size_t end = std::min(text.find_first_of(",x", start), text.size());
    sizes.push_back(parse_size(text.substr(start, end - start)));
    start = std::min(text.find_first_not_of(' ', end + 1), std::max(text.size(), end + 1));
  }
  return Shape(sizes);
}

void fill_random_inputs(std::span<const TensorInfo> inputs, const RandomOptions& options, InputSlots& slots,
                        Console& console) {
  auto ranges = per_input<Range>("--range", options.ranges, inputs, slots, parse_range);
  auto shapes = per_input<Shape>("--shape", options.shapes, inputs, slots,
                                 [](std::string_view text, DataType) { return parse_shape(text); });
  AxisSizes axes(inputs, options.sizes);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (const std::optional<Tensor>& given = slots[i]) axes.learn(inputs[i], given->shape());
    if (shapes.contains(i)) axes.learn(inputs[i], shapes[i]);
  }

  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (slots[i]) continue;
    const TensorInfo& input = inputs[i];
    if (input.type == DataType::String) {
      fail(ErrorCode::InvalidArgument, "input '{}' takes strings, which must come from a file", input.name);
    }
    ranges.try_emplace(i, is_integer(input.type) ? Range{0, 2} : Range{-1, 1});
    // Each input has a stream of its own, so its values do not depend on the sizes of the others.
    std::seed_seq seed{options.seed, options.seed >> 32U, std::uint64_t{i}};
    slots[i] = concerning(fmt::format("random input '{}'", input.name), [&] {
      return draw(input.type, shapes.contains(i) ? shapes[i] : axes.shape_of(input, console), ranges[i],
                  seed);
    });
  }
}

}  // namespace kaon::cli
