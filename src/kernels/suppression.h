// Non-maximum suppression: takes boxes by falling score, and drops those that overlap one already taken.
#pragma once

#include <cstdint>

namespace kaon::kernels {

struct Suppression {
  std::int64_t most;    // boxes to take for each class
  float overlap_limit;  // of intersection over union
  float score_limit;    // which a score must exceed; NaN for none
};

struct Detections {
  const float* boxes;   // [images, count, 4], each two opposite corners
  const float* scores;  // [images, classes, count]
  std::int64_t images;
  std::int64_t classes;
  std::int64_t count;
};

constexpr std::int64_t suppression_scratch_bytes(std::int64_t count) { return 36 * (count + 16); }

// Writes the image, the class and the position of each box that it takes, and returns how many those are.
// Ties go to the lower position, and a box whose score is NaN is not taken.
std::int64_t suppress(const Suppression& how, const Detections& given, std::int64_t* taken, void* scratch);

}  // namespace kaon::kernels
