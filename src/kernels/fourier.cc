#include "kernels/fourier.h"

#include <algorithm>
#include <bit>
#include <numbers>
#include <span>

#include "kernels/math/functions.h"

namespace kaon::kernels {
namespace {

// std::complex leaves its rounding to the library.
struct Complex {
  double real, imaginary;

  Complex operator+(Complex z) const { return {real + z.real, imaginary + z.imaginary}; }
  Complex operator-(Complex z) const { return {real - z.real, imaginary - z.imaginary}; }
  Complex operator*(Complex z) const {
    return {real * z.real - imaginary * z.imaginary, real * z.imaginary + imaginary * z.real};
  }
  Complex conjugate() const { return {real, -imaginary}; }
};

using Signal = std::span<Complex>;

// exp(-2 pi i * part / whole)
Complex rotation(std::size_t part, std::size_t whole) {
  const double angle = -2 * std::numbers::pi * static_cast<double>(part) / static_cast<double>(whole);
  return {math::cos(angle), math::sin(angle)};
}

// The power of two at which the work is done.
std::size_t working_length(std::size_t length) {
  return std::has_single_bit(length) ? length : std::bit_ceil(2 * length);
}

// Radix 2, in place. `twiddles` are the rotations by k / size, for the first half of all k.
void transform(Signal x, Signal twiddles) {
  for (std::size_t i = 1, mirrored = 0; i < x.size(); ++i) {
    std::size_t bit = x.size() / 2;
    for (; (mirrored & bit) != 0; bit /= 2) mirrored ^= bit;
    mirrored |= bit;
    if (i < mirrored) std::swap(x[i], x[mirrored]);
  }
  for (std::size_t half = 1, step = x.size() / 2; half < x.size(); half *= 2, step /= 2) {
    for (std::size_t start = 0; start < x.size(); start += 2 * half) {
      for (std::size_t k = 0; k < half; ++k) {
        const Complex even = x[start + k], odd = x[start + half + k] * twiddles[k * step];
        x[start + k] = even + odd;
        x[start + half + k] = even - odd;
      }
    }
  }
}

// Bluestein's method: between two products with a chirp, a transform of any length is a convolution.
class ChirpTransform {
 public:
  ChirpTransform(std::size_t length, Signal twiddles, Complex* scratch)
      : twiddles_(twiddles),
        filter_(scratch, 2 * twiddles.size()),
        work_(filter_.data() + filter_.size(), filter_.size()),
        chirp_(work_.data() + work_.size(), length) {
    std::ranges::fill(filter_, Complex{});
    const Complex scale{1 / static_cast<double>(filter_.size()), 0};
    for (std::size_t k = 0, square = 0; k < length; square = (square + 2 * k + 1) % (2 * length), ++k) {
      chirp_[k] = rotation(square, 2 * length);
      filter_[k] = filter_[(filter_.size() - k) % filter_.size()] = chirp_[k].conjugate() * scale;
    }
    transform(filter_, twiddles_);
  }

  void operator()(Signal x) const {
    std::ranges::fill(work_, Complex{});
    for (std::size_t k = 0; k < x.size(); ++k) work_[k] = x[k] * chirp_[k];
    transform(work_, twiddles_);
    // Between two conjugations the transform is its own inverse.
    for (std::size_t k = 0; k < work_.size(); ++k) work_[k] = (work_[k] * filter_[k]).conjugate();
    transform(work_, twiddles_);
    for (std::size_t k = 0; k < x.size(); ++k) x[k] = work_[k].conjugate() * chirp_[k];
  }

 private:
  Signal twiddles_, filter_, work_, chirp_;
};

}  // namespace

std::int64_t fourier_scratch_bytes(std::int64_t length) {
  return static_cast<std::int64_t>(3 * working_length(static_cast<std::size_t>(length)) * sizeof(Complex));
}

void fourier_transform(const double* signals, double* spectra, std::int64_t count, std::int64_t length,
                       void* scratch) {
  if (count == 0 || length == 0) return;
  std::copy_n(signals, 2 * count * length, spectra);
  const auto size = static_cast<std::size_t>(length), working = working_length(size);
  const Signal twiddles(static_cast<Complex*>(scratch), working / 2);
  for (std::size_t k = 0; k < twiddles.size(); ++k) twiddles[k] = rotation(k, working);
  const auto for_each_signal = [&](const auto& function) {
    auto* first = reinterpret_cast<Complex*>(spectra);
    for (std::int64_t i = 0; i < count; ++i) function(Signal(first + i * length, size));
  };
  if (working == size) {
    for_each_signal([&](Signal x) { transform(x, twiddles); });
  } else {
    for_each_signal(ChirpTransform(size, twiddles, twiddles.data() + twiddles.size()));
  }
}

}  // namespace kaon::kernels
