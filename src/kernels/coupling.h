#pragma once

#include <cstdint>

namespace kaon::kernels {

// Class probabilities from those of each pair of classes: the second method of Wu, Lin and Weng (2004),
// stopped where LIBSVM stops it. For each row, `pairs` holds the probability that i beats j, for i < j in
// order. `scratch` holds classes * (classes + 1) floats.
void couple_pairs(const float* pairs, float* probabilities, std::int64_t rows, std::int64_t classes,
                  float* scratch);

}  // namespace kaon::kernels
