// A convolution as a matrix product, with a row for each pixel that holds all of its window.
#pragma once

#include "kernels/convolution.h"

namespace kaon::kernels {

std::int64_t unfolded_scratch_size(const Convolution& job);
// The job's weights are a matrix of [taps * channels, filters] for each group, packed or plain.
void convolve_unfolded(Isa isa, const Convolution& job, bool is_packed, float* scratch);

}  // namespace kaon::kernels
