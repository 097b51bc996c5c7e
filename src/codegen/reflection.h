// The names and the fields of plain types. An operation that gains an attribute is then printed with it.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace kaon::codegen {
namespace reflection_detail {

// GCC and Clang both end a function's description with "[... T = kaon::Name]", or "; " and more.
constexpr std::string_view argument_in(std::string_view description) {
  description.remove_prefix(description.find("T = ") + 4);
  description = description.substr(0, description.find_first_of(";]"));
  for (const std::string_view outer : {"kaon::", "graph::"}) {
    if (description.starts_with(outer)) description.remove_prefix(outer.size());
  }
  return description;
}

template <auto T>
constexpr std::string_view value_name() {
  return argument_in(__PRETTY_FUNCTION__);
}

struct Anything {
  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

template <class T, class... Fields>
constexpr std::size_t field_count() {
  if constexpr (requires { T{Fields()..., Anything()}; }) {
    return field_count<T, Fields..., Anything>();
  } else {
    return sizeof...(Fields);
  }
}

}  // namespace reflection_detail

// "op::Dense"
template <class T>
constexpr std::string_view type_name() {
  return reflection_detail::argument_in(__PRETTY_FUNCTION__);
}

// "Combine::Sum"
template <class Enum>
std::string_view enumerator_name(Enum value) {
  static constexpr auto kNames = []<int... kValue>(std::integer_sequence<int, kValue...> /*all*/) {
    return std::array{reflection_detail::value_name<static_cast<Enum>(kValue)>()...};
  }(std::make_integer_sequence<int, 64>());
  return kNames.at(static_cast<std::size_t>(value));
}

// "Sum"
template <class Enum>
std::string_view bare_name(Enum value) {
  const std::string_view name = enumerator_name(value);
  return name.substr(name.rfind(':') + 1);
}

// References to the fields of an aggregate, in order.
template <class T>
auto fields_of([[maybe_unused]] const T& x) {
  constexpr std::size_t kCount = reflection_detail::field_count<T>();
  if constexpr (kCount == 0) {
    return std::tuple();
  } else if constexpr (kCount == 1) {
    const auto& [a] = x;
    return std::tie(a);
  } else if constexpr (kCount == 2) {
    const auto& [a, b] = x;
    return std::tie(a, b);
  } else if constexpr (kCount == 3) {
    const auto& [a, b, c] = x;
    return std::tie(a, b, c);
  } else if constexpr (kCount == 4) {
    const auto& [a, b, c, d] = x;
    return std::tie(a, b, c, d);
  } else if constexpr (kCount == 5) {
    const auto& [a, b, c, d, e] = x;
    return std::tie(a, b, c, d, e);
  } else if constexpr (kCount == 6) {
    const auto& [a, b, c, d, e, f] = x;
    return std::tie(a, b, c, d, e, f);
  } else {
    const auto& [a, b, c, d, e, f, g] = x;
    return std::tie(a, b, c, d, e, f, g);
  }
}

}  // namespace kaon::codegen
