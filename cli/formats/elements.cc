#include "formats/elements.h"

#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "support/failure.h"

namespace kaon::cli {
namespace {

// Rounding to odd keeps enough of a double that a second rounding, to 16 bits, is the correct one.
float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  if (!std::isfinite(nearest) || nearest == value) return nearest;
  const float truncated = std::abs(nearest) > std::abs(value) ? std::nextafter(nearest, 0.0F) : nearest;
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(truncated) | 1U);
}

template <class To, class Number>
std::optional<To> to_integer(Number value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::is_integral_v<Number>) {
    if (std::cmp_less(value, widen(Limits::min())) || std::cmp_greater(value, widen(Limits::max())))
      return {};
  } else {
    const double past_max = std::ldexp(1.0, Limits::digits);
    if (value != std::trunc(value) || value < static_cast<double>(Limits::min()) || value >= past_max)
      return {};
  }
  return static_cast<To>(value);
}

template <class To, class Number>
std::optional<To> to_float(Number value) {
  To result{};
  if constexpr (kIsHalf<To>) {
    result = To(round_to_odd(static_cast<double>(value)));
  } else {
    result = static_cast<To>(value);
  }
  if constexpr (std::is_integral_v<Number>) {
    if (to_integer<Number>(widen(result)) != value) return {};
  } else {
    if (std::isinf(widen(result)) && !std::isinf(value)) return {};
  }
  return result;
}

template <class Number>
[[noreturn]] void refuse(Number value, DataType from, DataType to) {
  fail(ErrorCode::InvalidArgument, "the {} value {} cannot be held as {}", name_of(from), value, name_of(to));
}

template <class To, class From>
void convert(std::span<const From> source, To* destination) {
  for (const From element : source) {
    std::optional<To> result;
    if constexpr (std::is_integral_v<To>) {
      result = to_integer<To>(widen(element));
    } else {
      result = to_float<To>(widen(element));
    }
    if (!result) refuse(widen(element), data_type_of<From>(), data_type_of<To>());
    *destination++ = *result;
  }
}

}  // namespace

void convert_elements(const TensorView& source, DataType type, void* destination) {
  visit_type(source.type(), [&]<class From>(From) {
    visit_type(type, [&]<class To>(To) { convert(source.values<From>(), static_cast<To*>(destination)); });
  });
}

Tensor converted(Tensor tensor, DataType type) {
  if (tensor.type() == type) return tensor;
  if (type == DataType::String)
    fail(ErrorCode::InvalidArgument, "strings are expected, not {}", name_of(tensor.type()));
  Tensor result(type, tensor.shape());
  convert_elements(tensor, type, result.mutable_data());
  return result;
}

}  // namespace kaon::cli
