#include "data/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/elements.h"

namespace kaon::cli {
namespace {

constexpr std::size_t kShownValues = 4;

template <class Number>
std::string format_number(Number value) {
  if constexpr (std::is_integral_v<Number>) {
    return fmt::format("{}", value);
  } else {
    return std::isnan(value) ? "nan" : fmt::format("{:.6g}", value);
  }
}

template <class T>
std::string format_element(T value) {
  return format_number(widen(value));
}
std::string format_element(const char* value) { return fmt::format("'{}'", value); }

template <class T>
std::string range_of(std::span<const T> values) {
  using Number = decltype(widen(T{}));
  Number least{};
  Number greatest{};
  std::size_t numbers = 0;
  for (const T element : values) {
    const Number value = widen(element);
    if (std::isnan(value)) continue;
    least = numbers == 0 ? value : std::min(least, value);
    greatest = numbers == 0 ? value : std::max(greatest, value);
    ++numbers;
  }
  if (numbers == 0) return values.empty() ? "empty" : "all NaN";
  const std::string range = fmt::format("{} to {}", format_number(least), format_number(greatest));
  return numbers == values.size() ? range : fmt::format("{}, {} NaN", range, values.size() - numbers);
}

template <class T>
std::string first_of(std::span<const T> values) {
  std::string text;
  for (const T value : values.first(std::min(values.size(), kShownValues))) {
    text.append(text.empty() ? "" : " ").append(format_element(value));
  }
  return values.size() > kShownValues ? text + " ..." : text;
}

}  // namespace

Row summarise(const TensorView& tensor) {
  if (tensor.type() == DataType::String) {
    return {"string", to_string(tensor.shape()), "", first_of(tensor.values<const char*>())};
  }
  return visit_type(tensor.type(), [&]<class T>(T) {
    return Row{std::string(name_of(tensor.type())), to_string(tensor.shape()), range_of(tensor.values<T>()),
               first_of(tensor.values<T>())};
  });
}

}  // namespace kaon::cli
