#include "kernels/loop_portable.h"

#include <cmath>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>

#include "kernels/loop_finders.h"
#include "kernels/math/functions.h"

namespace kaon::kernels {
namespace {

// Integers are combined as uint64, whose arithmetic wraps.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;

template <class Operator, class T>
T wrapping(T a, T b) {
  return static_cast<T>(Operator()(static_cast<Wrapping<T>>(a), static_cast<Wrapping<T>>(b)));
}

template <class Operator, class T>
bool compare(T a, T b) {
  return Operator()(a, b);
}

template <class T>
T minimum(T a, T b) {
  return b < a || std::isnan(b) ? b : a;
}

template <class T>
T maximum(T a, T b) {
  return a < b || std::isnan(b) ? b : a;
}

template <class T>
struct IntegerOps {
  static constexpr int kBits = 8 * sizeof(T);

  static bool negative(T x) { return std::cmp_less(x, 0); }
  static T negate(T x) { return wrapping<std::minus<>>(T{0}, x); }
  static T abs(T x) { return negative(x) ? negate(x) : x; }
  static T sign(T x) { return static_cast<T>(negative(x) ? -1 : x != 0); }
  static T complement(T x) { return static_cast<T>(~x); }

  // The processor traps on a divisor of 0, and on the lowest integer over -1.
  static T divide(T a, T b) {
    if (b == 0) return 0;
    return std::cmp_equal(b, -1) ? negate(a) : static_cast<T>(a / b);
  }
  static T fmod(T a, T b) { return b == 0 || std::cmp_equal(b, -1) ? T{0} : static_cast<T>(a % b); }
  static T mod(T a, T b) {
    const T remainder = fmod(a, b);
    return remainder != 0 && negative(remainder) != negative(b) ? static_cast<T>(remainder + b) : remainder;
  }

  static T power(T base, T exponent) {
    // A reciprocal truncates to 0, but for those of 1 and -1, which the exponent's parity decides as usual.
    if (negative(exponent) && abs(base) != 1) return 0;
    T product = 1;
    for (auto remaining = static_cast<std::make_unsigned_t<T>>(exponent); remaining != 0; remaining /= 2) {
      if (remaining % 2 != 0) product = wrapping<std::multiplies<>>(product, base);
      base = wrapping<std::multiplies<>>(base, base);
    }
    return product;
  }

  static bool shifts_out(T count) { return negative(count) || count >= kBits; }
  static T shift_left(T x, T count) {
    return shifts_out(count) ? T{0} : static_cast<T>(static_cast<std::uint64_t>(x) << count);
  }
  static T shift_right(T x, T count) {
    if (shifts_out(count)) return static_cast<T>(negative(x) ? -1 : 0);
    return static_cast<T>(x >> count);
  }
};

// The C library's functions used here are exact or correctly rounded.
template <class T>
struct FloatOps {
  static T negate(T x) { return -x; }
  static T abs(T x) { return std::abs(x); }
  static T sign(T x) { return std::abs(x) > 0 ? std::copysign(T{1}, x) : x; }
  static T floor(T x) { return std::floor(x); }
  static T ceil(T x) { return std::ceil(x); }
  static T round(T x) { return std::nearbyint(x); }
  static T sqrt(T x) { return std::sqrt(x); }
  static T divide(T a, T b) { return a / b; }
  static T fmod(T a, T b) { return std::fmod(a, b); }
  static T mod(T a, T b) {
    const T remainder = std::fmod(a, b);
    if (remainder == 0) return std::copysign(remainder, b);
    return (remainder < 0) != (b < 0) ? remainder + b : remainder;
  }
  static T power(T base, T exponent) { return static_cast<T>(math::pow(base, exponent)); }

  template <double (*kFunction)(double)>
  static T through_double(T x) {
    return static_cast<T>(kFunction(x));
  }
};

template <class T, auto kFunction>
constexpr Loop kUnary = portable_loop<kFunction, T, 1>;
template <class T, auto kFunction>
constexpr Loop kBinary = portable_loop<kFunction, T, 2>;
template <class T, double (*kFunction)(double)>
constexpr Loop kElementary = kUnary<T, FloatOps<T>::template through_double<kFunction>>;

template <class T, class Ops>
Loop find_arithmetic(ScalarOp op) {
  using enum ScalarOp;
  switch (op) {
    case Neg: return kUnary<T, Ops::negate>;
    case Abs: return kUnary<T, Ops::abs>;
    case Sign: return kUnary<T, Ops::sign>;
    case Add: return kBinary<T, wrapping<std::plus<>, T>>;
    case Sub: return kBinary<T, wrapping<std::minus<>, T>>;
    case Mul: return kBinary<T, wrapping<std::multiplies<>, T>>;
    case Div: return kBinary<T, Ops::divide>;
    case Mod: return kBinary<T, Ops::mod>;
    case Fmod: return kBinary<T, Ops::fmod>;
    case Pow: return kBinary<T, Ops::power>;
    case Min: return kBinary<T, minimum<T>>;
    case Max: return kBinary<T, maximum<T>>;
    case Equal: return kBinary<T, compare<std::equal_to<>, T>>;
    case Less: return kBinary<T, compare<std::less<>, T>>;
    case LessEqual: return kBinary<T, compare<std::less_equal<>, T>>;
    default: return nullptr;
  }
}

template <class T>
Loop find_for_integer(ScalarOp op) {
  using enum ScalarOp;
  using Ops = IntegerOps<T>;
  using Bits = std::make_unsigned_t<T>;
  switch (op) {
    case Not: return kUnary<Bits, IntegerOps<Bits>::complement>;
    case And: return kBinary<Bits, wrapping<std::bit_and<>, Bits>>;
    case Or: return kBinary<Bits, wrapping<std::bit_or<>, Bits>>;
    case Xor: return kBinary<Bits, wrapping<std::bit_xor<>, Bits>>;
    case ShiftLeft: return kBinary<Bits, IntegerOps<Bits>::shift_left>;
    case ShiftRight: return kBinary<T, Ops::shift_right>;
    default: return find_arithmetic<T, Ops>(op);
  }
}

template <class T>
Loop find_for_float(ScalarOp op) {
  using enum ScalarOp;
  using Ops = FloatOps<T>;
  switch (op) {
    case Floor: return kUnary<T, Ops::floor>;
    case Ceil: return kUnary<T, Ops::ceil>;
    case Round: return kUnary<T, Ops::round>;
    case Sqrt: return kUnary<T, Ops::sqrt>;
    case Exp: return kElementary<T, math::exp>;
    case Expm1: return kElementary<T, math::expm1>;
    case Log: return kElementary<T, math::log>;
    case Log1p: return kElementary<T, math::log1p>;
    case Sin: return kElementary<T, math::sin>;
    case Cos: return kElementary<T, math::cos>;
    case Tan: return kElementary<T, math::tan>;
    case Asin: return kElementary<T, math::asin>;
    case Acos: return kElementary<T, math::acos>;
    case Atan: return kElementary<T, math::atan>;
    case Sinh: return kElementary<T, math::sinh>;
    case Cosh: return kElementary<T, math::cosh>;
    case Tanh: return kElementary<T, math::tanh>;
    case Asinh: return kElementary<T, math::asinh>;
    case Acosh: return kElementary<T, math::acosh>;
    case Atanh: return kElementary<T, math::atanh>;
    case Erf: return kElementary<T, math::erf>;
    case Sigmoid: return kElementary<T, math::sigmoid>;
    case Gelu: return kElementary<T, math::gelu>;
    case Elu: return kElementary<T, math::elu>;
    case Softplus: return kElementary<T, math::softplus>;
    default: return find_arithmetic<T, Ops>(op);
  }
}

bool logical_not(std::uint8_t x) { return x == 0; }

}  // namespace

Loop find_portable_operation(ScalarOp op, DataType type) {
  return visit_type(type, [op]<class T>(T) -> Loop {
    if constexpr (std::is_same_v<T, bool>) {
      return op == ScalarOp::Not ? kUnary<std::uint8_t, logical_not> : find_for_integer<std::uint8_t>(op);
    } else if constexpr (std::is_integral_v<T>) {
      return find_for_integer<T>(op);
    } else if constexpr (std::is_floating_point_v<T>) {
      return find_for_float<T>(op);
    } else {
      return nullptr;
    }
  });
}

}  // namespace kaon::kernels
