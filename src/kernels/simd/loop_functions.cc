// Vector loops for the functions of a float32.
#include "kernels/loop_finders.h"
#include "kernels/simd/loop_rows.h"
#include "kernels/simd/math.h"
#include "kernels/simd/math_power.h"
#include "kernels/simd/math_trigonometric.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

HWY_INLINE Vector negate(Vector x) { return hn::Neg(x); }
HWY_INLINE Vector abs(Vector x) { return hn::Abs(x); }
HWY_INLINE Vector sqrt(Vector x) { return hn::Sqrt(x); }

HWY_INLINE Vector sign(Vector x) {
  return hn::IfThenElse(hn::Gt(hn::Abs(x), splat(0)), hn::CopySignToAbs(splat(1), x), x);
}

// Highway's scalar target drops the sign of a zero result.
HWY_INLINE Vector floor(Vector x) { return hn::CopySign(hn::Floor(x), x); }
HWY_INLINE Vector ceil(Vector x) { return hn::CopySign(hn::Ceil(x), x); }
HWY_INLINE Vector round(Vector x) { return hn::CopySign(hn::Round(x), x); }

template <auto kFunction>
struct Call {
  template <class... Vectors>
  static HWY_INLINE Vector apply(Floats /*tag*/, Vectors... operands) {
    return kFunction(operands...);
  }
};

template <Vector (*kFunction)(Vector)>
constexpr Loop kUnary = vector_loop<Call<kFunction>, float, float>;

Loop find(ScalarOp op, DataType type) {
  using enum ScalarOp;
  if (type != DataType::Float32) return nullptr;
  switch (op) {
    case Neg: return kUnary<negate>;
    case Abs: return kUnary<abs>;
    case Sign: return kUnary<sign>;
    case Floor: return kUnary<floor>;
    case Ceil: return kUnary<ceil>;
    case Round: return kUnary<round>;
    case Sqrt: return kUnary<sqrt>;
    case Exp: return kUnary<exp>;
    case Expm1: return kUnary<expm1>;
    case Log: return kUnary<log>;
    case Log1p: return kUnary<log1p>;
    case Sin: return kUnary<sin>;
    case Cos: return kUnary<cos>;
    case Tan: return kUnary<tan>;
    case Atan: return kUnary<atan>;
    case Tanh: return kUnary<tanh>;
    case Erf: return kUnary<erf>;
    case Sigmoid: return kUnary<sigmoid>;
    case Gelu: return kUnary<gelu>;
    case Elu: return kUnary<elu>;
    case Softplus: return kUnary<softplus>;
    case Pow: return vector_loop<Call<pow>, float, float, float>;
    default: return nullptr;
  }
}

}  // namespace

const OperationFinder& vector_functions() {
  static constexpr OperationFinder kFinder = find;
  return kFinder;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
