// The left side of an IntegerProduct: for each output pixel, the codes under its window, as unsigned numbers
// of the inner loop's type.
#pragma once

#include <algorithm>

#include "kernels/integer_product.h"
#include "kernels/simd/simd.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {

inline constexpr std::int64_t kCacheLine = 64;

// Each row may be read to the end of its last word.
struct Patches {
  Rows<const std::uint8_t> bytes;
  std::int64_t rows;
};

// The zero of the input as the inner loops see it.
HWY_INLINE std::int32_t unsigned_zero(const IntegerProduct& product) {
  return product.x_zero + (product.x_is_signed ? 128 : 0);
}

template <class Input>
constexpr std::int64_t patch_stride(std::int64_t depth) {
  return round_up(depth * std::int64_t{sizeof(Input)}, kCacheLine);
}

template <class Input>
HWY_INLINE void convert_codes(Rows<const std::uint8_t> source, Rows<Input> target, std::int64_t rows,
                              std::int64_t count, std::uint8_t sign_flip) {
  const hn::ScalableTag<Input> inputs;
  const hn::Rebind<std::uint8_t, decltype(inputs)> codes;
  constexpr std::int64_t kWidth = hn::MaxLanes(inputs);
  const auto convert = [&](auto given) KAON_LAMBDA {
    given = hn::Xor(given, hn::Set(codes, sign_flip));
    if constexpr (sizeof(Input) == 1) {
      return given;
    } else {
      return hn::PromoteTo(inputs, given);
    }
  };
  const std::int64_t whole = count - count % kWidth;
  const auto tail = static_cast<std::size_t>(count - whole);
  for (; rows > 0; --rows, source.data += source.stride, target.data += target.stride) {
    for (std::int64_t k = 0; k < whole; k += kWidth)
      hn::StoreU(convert(hn::LoadU(codes, source.data + k)), inputs, target.data + k);
    if (tail > 0)
      hn::StoreN(convert(hn::LoadN(codes, source.data + whole, tail)), inputs, target.data + whole, tail);
  }
}

template <class Input>
Patches gather_patches(const IntegerProduct& product, Span pixels, Span channels, std::uint8_t* scratch) {
  const hn::ScalableTag<Input> inputs;
  const Window& window = product.window;
  const std::int64_t width = channels.size(), taps = product.shape.taps, pixel_stride = product.x.stride;
  const std::int64_t bytes = patch_stride<Input>(taps * width), stride = bytes / std::int64_t{sizeof(Input)};
  const auto padding = hn::Set(inputs, static_cast<Input>(unsigned_zero(product)));
  const std::uint8_t sign_flip = product.x_is_signed ? 0x80 : 0;
  const auto steps = tap_steps(window);
  const std::int64_t step = window[2].stride * pixel_stride, lines_per_plane = window[1].taps,
                     taps_per_line = window[2].taps;
  const bool taps_adjoin = steps[2] * pixel_stride == width;
  for (WindowRuns run(window, pixels.begin, pixels.size()); run.next();) {
    Input* rows = reinterpret_cast<Input*>(scratch) + run.row * stride;
    const auto [planes, lines, columns] = run.taps;
    const std::int64_t count = run.count, together = taps_adjoin ? columns.size() : 1;
    const std::uint8_t* source = product.x.row(run.source) + channels.begin;
    if (planes.size() * lines.size() * columns.size() < taps) {
      for (std::int64_t k = 0; k < count * stride; k += hn::MaxLanes(inputs))
        hn::StoreU(padding, inputs, rows + k);
    }
    for (std::int64_t i = 0; i < planes.size(); ++i) {
      for (std::int64_t j = 0; j < lines.size(); ++j) {
        const std::int64_t first_tap =
            ((planes.begin + i) * lines_per_plane + lines.begin + j) * taps_per_line + columns.begin;
        for (std::int64_t k = 0; k < columns.size(); k += together) {
          convert_codes<Input>({source + (i * steps[0] + j * steps[1] + k * steps[2]) * pixel_stride, step},
                               {rows + (first_tap + k) * width, stride}, count, together * width, sign_flip);
        }
      }
    }
  }
  return {{scratch, bytes}, pixels.size()};
}

// The input itself, if it will do.
template <class Input>
Patches patches_of(const IntegerProduct& product, Span pixels, Span channels, std::uint8_t* scratch) {
  const auto is_identity = [](const WindowAxis& axis) {
    return axis.taps == 1 && axis.stride == 1 && axis.before == 0 && axis.inputs == axis.outputs;
  };
  if (sizeof(Input) == 1 && !product.x_is_signed && channels.size() % 4 == 0 &&
      std::ranges::all_of(product.window, is_identity)) {
    return {{product.x.row(pixels.begin) + channels.begin, product.x.stride}, pixels.size()};
  }
  return gather_patches<Input>(product, pixels, channels, scratch);
}

// Of each row, less the zero. A wider input's upper byte is 0.
template <class Input>
void sum_rows(const IntegerProduct& product, const Patches& patches, std::int32_t* sums) {
  const hn::ScalableTag<std::uint8_t> bytes;
  constexpr std::int64_t kWidth = hn::MaxLanes(bytes);
  const std::int64_t depth = product.shape.depth(), count = depth * std::int64_t{sizeof(Input)};
  const std::int64_t whole = count - count % kWidth, zeros = depth * unsigned_zero(product);
  for (std::int64_t row = 0; row < patches.rows; ++row) {
    const std::uint8_t* x = patches.bytes.row(row);
    auto parts = hn::SumsOf8(hn::LoadN(bytes, x + whole, static_cast<std::size_t>(count - whole)));
    for (std::int64_t k = 0; k < whole; k += kWidth)
      parts = hn::Add(parts, hn::SumsOf8(hn::LoadU(bytes, x + k)));
    sums[row] = static_cast<std::int32_t>(hn::ReduceSum(hn::DFromV<decltype(parts)>(), parts) - zeros);
  }
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
