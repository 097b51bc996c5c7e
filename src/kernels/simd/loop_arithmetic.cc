// Vector loops for arithmetic, comparisons, logic and Select.
#include <cstdint>
#include <type_traits>

#include "kernels/loop_finders.h"
#include "kernels/simd/loop_rows.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

using enum ScalarOp;
using Byte = std::uint8_t;

template <ScalarOp kOp>
struct Binary {
  template <class Tag, class V>
  static HWY_INLINE auto apply([[maybe_unused]] Tag tag, V a, V b) {
    constexpr bool kFloat = std::is_same_v<hn::TFromV<V>, float>;
    if constexpr (kOp == Add) return hn::Add(a, b);
    if constexpr (kOp == Sub) return hn::Sub(a, b);
    if constexpr (kOp == Mul) return hn::Mul(a, b);
    if constexpr (kOp == Div) return hn::Div(a, b);
    if constexpr (kOp == Min && kFloat) return minimum(a, b);
    if constexpr (kOp == Max && kFloat) return maximum(a, b);
    if constexpr (kOp == Min && !kFloat) return hn::Min(a, b);
    if constexpr (kOp == Max && !kFloat) return hn::Max(a, b);
    if constexpr (kOp == And) return hn::And(a, b);
    if constexpr (kOp == Or) return hn::Or(a, b);
    if constexpr (kOp == Xor) return hn::Xor(a, b);
    if constexpr (kOp == Equal) return to_bools(tag, hn::DFromV<V>(), hn::Eq(a, b));
    if constexpr (kOp == Less) return to_bools(tag, hn::DFromV<V>(), hn::Lt(a, b));
    if constexpr (kOp == LessEqual) return to_bools(tag, hn::DFromV<V>(), hn::Le(a, b));
  }
};

struct LogicalNot {
  template <class Tag>
  static HWY_INLINE hn::Vec<Tag> apply(Tag tag, hn::Vec<Tag> x) {
    return to_bools(tag, tag, hn::Eq(x, hn::Zero(tag)));
  }
};

struct FusedMulAdd {
  static HWY_INLINE Vector apply(Floats /*tag*/, Vector a, Vector b, Vector c) { return fma(a, b, c); }
};

struct Choice {
  template <class Tag, class Condition>
  static HWY_INLINE hn::Vec<Tag> apply(Tag tag, Condition condition, hn::Vec<Tag> yes, hn::Vec<Tag> no) {
    if constexpr (sizeof(hn::TFromD<Tag>) == 1) {
      return hn::IfThenElse(hn::Eq(condition, hn::Zero(tag)), no, yes);
    } else {
      return hn::IfThenElse(hn::Eq(hn::PromoteTo(tag, condition), hn::Zero(tag)), no, yes);
    }
  }
};

template <ScalarOp kOp, class T>
constexpr Loop kBinary = vector_loop<Binary<kOp>, std::conditional_t<is_comparison(kOp), Byte, T>, T, T>;

template <class T>
Loop find_for_number(ScalarOp op) {
  switch (op) {
    case Add: return kBinary<Add, T>;
    case Sub: return kBinary<Sub, T>;
    case Mul: return kBinary<Mul, T>;
    case Min: return kBinary<Min, T>;
    case Max: return kBinary<Max, T>;
    case Equal: return kBinary<Equal, T>;
    case Less: return kBinary<Less, T>;
    case LessEqual: return kBinary<LessEqual, T>;
    default: return nullptr;
  }
}

Loop find_for_bool(ScalarOp op) {
  switch (op) {
    case Not: return vector_loop<LogicalNot, Byte, Byte>;
    case Min:
    case And: return kBinary<And, Byte>;
    case Max:
    case Or: return kBinary<Or, Byte>;
    case Xor: return kBinary<Xor, Byte>;
    case Equal: return kBinary<Equal, Byte>;
    default: return nullptr;
  }
}

Loop find_select(DataType type) {
  return visit_type(type, []<class T>(T) -> Loop {
    using Bits = hwy::UnsignedFromSize<sizeof(T)>;
    return vector_loop<Choice, Bits, Byte, Bits, Bits>;
  });
}

Loop find(ScalarOp op, DataType type) {
  if (op == Select) return find_select(type);
  if (op == MulAdd) return vector_loop<FusedMulAdd, float, float, float, float>;
  switch (type) {
    case DataType::Float32: return op == Div ? kBinary<Div, float> : find_for_number<float>(op);
    case DataType::Int32: return find_for_number<std::int32_t>(op);
    case DataType::Int64: return find_for_number<std::int64_t>(op);
    case DataType::Bool: return find_for_bool(op);
    default: return nullptr;
  }
}

}  // namespace

const OperationFinder& vector_arithmetic() {
  static constexpr OperationFinder kFinder = find;
  return kFinder;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
