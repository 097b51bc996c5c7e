// Vector loops for copies, and for the casts that models use.
#include <cstdint>
#include <type_traits>

#include "base/type_traits.h"
#include "kernels/loop_finders.h"
#include "kernels/simd/loop_rows.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

template <class T>
using Bits = hwy::UnsignedFromSize<sizeof(T)>;

// Bools and 16-bit floats travel as unsigned integers.
template <class T>
using Lane = std::conditional_t<std::is_same_v<T, bool> || is_half(data_type_of<T>()), Bits<T>, T>;

template <class Tag, class V>
HWY_INLINE hn::Vec<Tag> integer_to_integer(Tag tag, V x) {
  if constexpr (sizeof(hn::TFromD<Tag>) == sizeof(hn::TFromV<V>)) {
    return hn::BitCast(tag, x);
  } else if constexpr (sizeof(hn::TFromD<Tag>) > sizeof(hn::TFromV<V>)) {
    return hn::PromoteTo(tag, x);
  } else {
    const auto bits = hn::BitCast(hn::RebindToUnsigned<hn::DFromV<V>>(), x);
    return hn::BitCast(tag, hn::TruncateTo(hn::RebindToUnsigned<Tag>(), bits));
  }
}

template <class From, class Tag, class V>
HWY_INLINE hn::Vec<Tag> to_float(Tag tag, V x) {
  const hn::RebindToSigned<Tag> ints;
  if constexpr (std::is_same_v<From, Float16>) {
    return hn::PromoteTo(tag, hn::BitCast(hn::Rebind<hwy::float16_t, Tag>(), x));
  } else if constexpr (std::is_same_v<From, BFloat16>) {
    return hn::BitCast(tag, hn::ShiftLeft<16>(hn::PromoteTo(ints, x)));
  } else if constexpr (sizeof(From) == 8) {
    return hn::DemoteTo(tag, x);
  } else {
    return hn::ConvertTo(tag, integer_to_integer(ints, x));
  }
}

// Rounds to nearest, ties to even, in integers: the processors' own instructions flush subnormals.
template <class Tag>
HWY_INLINE hn::Vec<Tag> to_bfloat16(Tag tag, Vector x) {
  const hn::RebindToUnsigned<Floats> words;
  const auto bits = hn::BitCast(words, x);
  const auto parity = hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1));
  const auto rounded = hn::Add(hn::Add(bits, hn::Set(words, 0x7FFF)), parity);
  const auto quiet = hn::Or(bits, hn::Set(words, 0x40'0000));
  return hn::TruncateTo(
      tag, hn::ShiftRight<16>(hn::IfThenElse(hn::RebindMask(words, hn::IsNaN(x)), quiet, rounded)));
}

// Highway's conversions saturate, but leave the result for NaN open.
template <class Tag, class V>
HWY_INLINE hn::Vec<Tag> float_to_integer(Tag tag, V x) {
  const V number = hn::IfThenZeroElse(hn::IsNaN(x), x);
  if constexpr (sizeof(hn::TFromD<Tag>) == 8) {
    return hn::PromoteTo(tag, number);
  } else if constexpr (sizeof(hn::TFromD<Tag>) == 4) {
    return hn::ConvertTo(tag, number);
  } else {
    return hn::DemoteTo(tag, hn::ConvertTo(kInts, number));
  }
}

template <class To, class From>
struct Convert {
  template <class Tag, class V>
  static HWY_INLINE hn::Vec<Tag> apply(Tag tag, V x) {
    [[maybe_unused]] const hn::DFromV<V> source;
    if constexpr (std::is_same_v<To, bool>) {
      return to_bools(tag, source, hn::Not(hn::Eq(x, hn::Zero(source))));
    } else if constexpr (std::is_same_v<From, bool>) {
      return Convert<To, std::uint8_t>::apply(tag, hn::Min(x, hn::Set(source, 1)));
    } else if constexpr (std::is_same_v<To, float>) {
      return to_float<From>(tag, x);
    } else if constexpr (std::is_same_v<To, Float16>) {
      return hn::BitCast(tag, hn::DemoteTo(hn::Rebind<hwy::float16_t, Tag>(), x));
    } else if constexpr (std::is_same_v<To, BFloat16>) {
      return to_bfloat16(tag, x);
    } else if constexpr (std::is_same_v<From, float>) {
      return float_to_integer(tag, x);
    } else {
      return integer_to_integer(tag, x);
    }
  }
};

constexpr bool is_common(DataType type) {
  using enum DataType;
  return type == Float32 || type == Int32 || type == Int64 || type == Int8 || type == UInt8 || type == Bool;
}

template <class To, class From>
Loop find_for_pair() {
  constexpr DataType kTo = data_type_of<To>();
  constexpr DataType kFrom = data_type_of<From>();
  constexpr bool kHalfAndSingle =
      (is_half(kTo) && kFrom == DataType::Float32) || (is_half(kFrom) && kTo == DataType::Float32);
  if constexpr (kTo == kFrom || (is_integer(kTo) && is_integer(kFrom) && sizeof(To) == sizeof(From))) {
    return vector_loop<Copy, Bits<To>, Bits<To>>;
  } else if constexpr (kHalfAndSingle || (is_common(kTo) && is_common(kFrom))) {
    return vector_loop<Convert<To, From>, Lane<To>, Lane<From>>;
  } else {
    return nullptr;
  }
}

Loop find(DataType from, DataType to) {
  return visit_type(from, [to]<class From>(From) {
    return visit_type(to, []<class To>(To) { return find_for_pair<To, From>(); });
  });
}

}  // namespace

const CastFinder& vector_casts() {
  static constexpr CastFinder kFinder = find;
  return kFinder;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
