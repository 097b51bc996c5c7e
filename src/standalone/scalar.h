// One element, for a formula that is compiled into the user's code. No flag of the compiler may change a
// result, so a float is held as its bits, compared as an integer, and computed on in assembly.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <tuple>
#include <type_traits>

#include "base/scalar_op.h"
#include "base/type_traits.h"

namespace kaon::standalone {

// Whether Scalar has `op`, for a last argument of `type`. These take an instruction or a few; any other would
// be a call for each element, and is better left to the vector loops.
constexpr bool is_inline(ScalarOp op, DataType type, DataType result) {
  using enum ScalarOp;
  const auto is_whole = [](DataType x) { return is_integer(x) || x == DataType::Bool; };
  const bool is_float = type == DataType::Float32;
  switch (op) {
    case Select: return true;
    case Cast:
      if (result == DataType::Float32) return is_whole(type) && size_of(type) <= 2;
      return is_float ? result == DataType::Bool : is_whole(type) && is_whole(result);
    case Div: return is_float;
    case Not:
    case And:
    case Or:
    case Xor: return is_whole(type);
    case Neg:
    case Abs:
    case Add:
    case Sub:
    case Mul:
    case Min:
    case Max:
    case Equal:
    case Less:
    case LessEqual: return is_float || is_whole(type);
    default: return false;
  }
}

template <class T>
struct Scalar {
  using Bits = std::tuple_element_t<std::countr_zero(sizeof(T)),
                                    std::tuple<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>>;

  Bits bits;
};

namespace scalar_detail {

inline constexpr std::uint32_t kSign = 0x8000'0000, kInfinity = 0x7F80'0000;

template <class T>
constexpr Scalar<T> wrapped(std::uint64_t value) {
  return {static_cast<typename Scalar<T>::Bits>(value)};
}

template <class T>
constexpr bool is_nan(Scalar<T> x) {
  return std::is_same_v<T, float> && (x.bits & ~kSign) > kInfinity;
}

// An integer's value; for a float, an integer of the same order, in which both zeros are 0.
template <class T>
constexpr auto ordinal(Scalar<T> x) {
  if constexpr (std::is_same_v<T, float>) {
    const auto size = static_cast<std::int32_t>(x.bits & ~kSign);
    return (x.bits & kSign) != 0 ? -size : size;
  } else if constexpr (std::is_same_v<T, bool>) {
    return x.bits;
  } else {
    return static_cast<T>(x.bits);
  }
}

template <class Relation, class T>
constexpr bool holds(Scalar<T> a, Scalar<T> b) {
  return !is_nan(a) && !is_nan(b) && Relation()(ordinal(a), ordinal(b));
}

// Volatile, to stay between the writes to the control register.
#if defined(__aarch64__)
#define KAON_COMBINE(x86, arm, a, b) asm volatile(arm " %s0, %s0, %s1" : "+w"(a) : "w"(b))
#elif defined(__AVX__)
#define KAON_COMBINE(x86, arm, a, b) asm volatile("v" x86 " {%1, %0, %0|%0, %0, %1}" : "+x"(a) : "x"(b))
#else
#define KAON_COMBINE(x86, arm, a, b) asm volatile(x86 " {%1, %0|%0, %1}" : "+x"(a) : "x"(b))
#endif

// Always inline, so that the linker cannot take a copy that is compiled for another instruction set.
template <ScalarOp kOp, class T>
[[gnu::always_inline]] inline Scalar<T> arithmetic(Scalar<T> a, Scalar<T> b) {
  using enum ScalarOp;
  if constexpr (std::is_same_v<T, float>) {
    if constexpr (kOp == Add) KAON_COMBINE("addss", "fadd", a.bits, b.bits);
    if constexpr (kOp == Sub) KAON_COMBINE("subss", "fsub", a.bits, b.bits);
    if constexpr (kOp == Mul) KAON_COMBINE("mulss", "fmul", a.bits, b.bits);
    if constexpr (kOp == Div) KAON_COMBINE("divss", "fdiv", a.bits, b.bits);
    return a;
  } else {
    const std::uint64_t x = a.bits, y = b.bits;
    if constexpr (kOp == Add) return wrapped<T>(x + y);
    if constexpr (kOp == Sub) return wrapped<T>(x - y);
    if constexpr (kOp == Mul) return wrapped<T>(x * y);
    if constexpr (kOp == And) return wrapped<T>(x & y);
    if constexpr (kOp == Or) return wrapped<T>(x | y);
    if constexpr (kOp == Xor) return wrapped<T>(x ^ y);
  }
}

#undef KAON_COMBINE

}  // namespace scalar_detail

template <ScalarOp kOp, class T>
constexpr Scalar<T> apply(Scalar<T> x) {
  using namespace scalar_detail;
  static_assert(is_inline(kOp, data_type_of<T>(), data_type_of<T>()));
  if constexpr (std::is_same_v<T, float>) {
    return {kOp == ScalarOp::Neg ? x.bits ^ kSign : x.bits & ~kSign};
  } else if constexpr (kOp == ScalarOp::Not) {
    return wrapped<T>(std::is_same_v<T, bool> ? x.bits == 0 : ~std::uint64_t{x.bits});
  } else {
    return kOp == ScalarOp::Neg || holds<std::less<>>(x, {0}) ? wrapped<T>(0 - std::uint64_t{x.bits}) : x;
  }
}

template <ScalarOp kOp, class T>
[[gnu::always_inline]] inline auto apply(Scalar<T> a, Scalar<T> b) {
  using namespace scalar_detail;
  using enum ScalarOp;
  static_assert(is_inline(kOp, data_type_of<T>(), data_type_of<T>()));
  if constexpr (kOp == Equal) {
    return Scalar<bool>{holds<std::equal_to<>>(a, b)};
  } else if constexpr (kOp == Less) {
    return Scalar<bool>{holds<std::less<>>(a, b)};
  } else if constexpr (kOp == LessEqual) {
    return Scalar<bool>{holds<std::less_equal<>>(a, b)};
  } else if constexpr (kOp == Min) {
    return holds<std::less<>>(b, a) || is_nan(b) ? b : a;
  } else if constexpr (kOp == Max) {
    return holds<std::less<>>(a, b) || is_nan(b) ? b : a;
  } else {
    return arithmetic<kOp>(a, b);
  }
}

template <ScalarOp kOp, class T>
  requires(kOp == ScalarOp::Select)
constexpr Scalar<T> apply(Scalar<bool> condition, Scalar<T> yes, Scalar<T> no) {
  return condition.bits != 0 ? yes : no;
}

template <class To, class From>
constexpr Scalar<To> cast(Scalar<From> x) {
  using namespace scalar_detail;
  static_assert(is_inline(ScalarOp::Cast, data_type_of<From>(), data_type_of<To>()));
  if constexpr (std::is_same_v<To, float>) {
    // It is exact, so it has no rounding to change.
    return {std::bit_cast<std::uint32_t>(static_cast<float>(ordinal(cast<std::int32_t>(x))))};
  } else if constexpr (std::is_same_v<To, bool> || std::is_same_v<From, bool>) {
    return wrapped<To>(ordinal(x) != 0);
  } else {
    return wrapped<To>(static_cast<std::uint64_t>(ordinal(x)));
  }
}

}  // namespace kaon::standalone
