// The discrete Fourier transform in float64, in n log n time for any length.
#pragma once

#include <cstdint>

namespace kaon::kernels {

std::int64_t fourier_scratch_bytes(std::int64_t length);

// Transforms `count` dense signals, each of `length` pairs of a real and an imaginary part.
void fourier_transform(const double* signals, double* spectra, std::int64_t count, std::int64_t length,
                       void* scratch);

}  // namespace kaon::kernels
