#include "kaon/agreement.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/fail.h"
#include "kaon/elements.h"

namespace kaon {
namespace {

// Wide enough for the square of any double.
using Sum = long double;

constexpr Sum kLeastScale = 0.01L;

std::string format_index(std::size_t position, const Shape& shape) {
  std::string index;
  for (std::size_t axis = shape.rank(); axis-- > 0;) {
    const auto size = static_cast<std::size_t>(shape[axis]);
    index = text(position % size, index.empty() ? "" : ", ", index);
    position /= size;
  }
  return text('[', index, ']');
}

// With the fewest digits that tell it from its neighbours.
template <class Number>
std::string spell(Number value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

template <class Number>
bool must_be_equal(Number actual, Number expected) {
  return std::is_integral_v<Number> || !std::isfinite(actual) || !std::isfinite(expected);
}

template <class T>
Difference compare_elements(std::span<const T> actual, std::span<const T> expected, const Shape& shape) {
  Difference difference;
  Sum squared_error = 0;
  Sum squared_expected = 0;
  std::size_t finite = 0;
  std::size_t unequal = 0;
  std::size_t first_unequal = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const auto ours = widen(actual[i]);
    const auto theirs = widen(expected[i]);
    if (!must_be_equal(ours, theirs)) {
      const Sum error = static_cast<Sum>(ours) - static_cast<Sum>(theirs);
      squared_error += error * error;
      squared_expected += static_cast<Sum>(theirs) * static_cast<Sum>(theirs);
      difference.largest = std::max(difference.largest, static_cast<double>(std::abs(error)));
      ++finite;
    } else if (ours != theirs && !(std::isnan(ours) && std::isnan(theirs))) {
      if (unequal++ == 0) first_unequal = i;
    }
  }
  if (finite > 0) {
    const auto rms = [&](Sum squares) { return std::sqrt(squares / static_cast<Sum>(finite)); };
    difference.error = static_cast<double>(rms(squared_error) / std::max(rms(squared_expected), kLeastScale));
  }
  if (unequal > 0) {
    difference.fault =
        text(spell(widen(actual[first_unequal])), " at ", format_index(first_unequal, shape), ", expected ",
             spell(widen(expected[first_unequal])), " (", unequal, " of ", actual.size(), " elements)");
  }
  return difference;
}

Difference compare_strings(std::span<const char* const> actual, std::span<const char* const> expected,
                           const Shape& shape) {
  const auto [ours, theirs] = std::ranges::mismatch(actual, expected, std::equal_to<std::string_view>());
  if (ours == actual.end()) return {};
  return {.fault = text('\'', *ours, "' at ", format_index(ours - actual.begin(), shape), ", expected '",
                        *theirs, '\'')};
}

}  // namespace

Difference compare(const TensorView& actual, const TensorView& expected) {
  if (actual.type() != expected.type() || actual.shape() != expected.shape()) {
    return {.fault = text(actual.type(), ' ', to_string(actual.shape()), ", expected ", expected.type(), ' ',
                          to_string(expected.shape()))};
  }
  if (actual.type() == DataType::String) {
    return compare_strings(actual.values<const char*>(), expected.values<const char*>(), actual.shape());
  }
  return visit_type(actual.type(), [&]<class T>(T) {
    return compare_elements(actual.values<T>(), expected.values<T>(), actual.shape());
  });
}

double default_tolerance(DataType lowest_precision) {
  switch (size_of(lowest_precision)) {
    case 1: return 3e-2;
    case 2: return 1e-2;
    default: return 1e-4;
  }
}

}  // namespace kaon
