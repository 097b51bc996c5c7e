#include "kernels/suppression.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace kaon::kernels {
namespace {

struct Candidate {
  float score;
  std::int64_t position;

  bool operator<(const Candidate& other) const {
    return score != other.score ? score < other.score : position > other.position;
  }
};

struct Box {
  float top, left, bottom, right;

  float area() const { return (bottom - top) * (right - left); }
};

// Boxes side by side, so that the compiler tests them in vectors. Unused lanes hold empty boxes.
struct BoxGroup {
  static constexpr int kLanes = 16;
  float top[kLanes], left[kLanes], bottom[kLanes], right[kLanes], area[kLanes];

  void set(std::int64_t lane, const Box& box) {
    top[lane] = box.top;
    left[lane] = box.left;
    bottom[lane] = box.bottom;
    right[lane] = box.right;
    area[lane] = box.area();
  }

  bool overlaps(Box box, float limit) const {
    const auto larger = [](float a, float b) { return a > b ? a : b; };
    const auto smaller = [](float a, float b) { return a < b ? a : b; };
    int found = 0;
    for (int i = 0; i < kLanes; ++i) {
      const float height = smaller(box.bottom, bottom[i]) - larger(box.top, top[i]);
      const float width = smaller(box.right, right[i]) - larger(box.left, left[i]);
      const float shared = height * width;
      found |= static_cast<int>(smaller(height, width) > 0) &
               static_cast<int>(shared / (box.area() + area[i] - shared) > limit);
    }
    return found != 0;
  }
};
static_assert(BoxGroup::kLanes * sizeof(Candidate) + sizeof(BoxGroup) == suppression_scratch_bytes(0));

Box between(const float* corners) {
  return {std::min(corners[0], corners[2]), std::min(corners[1], corners[3]),
          std::max(corners[0], corners[2]), std::max(corners[1], corners[3])};
}

template <class Take>
void suppress_class(const Suppression& how, const float* boxes, const float* scores, std::int64_t count,
                    void* scratch, const Take& take) {
  auto* const heap = static_cast<Candidate*>(scratch);
  auto* const groups = reinterpret_cast<BoxGroup*>(heap + count);
  Candidate* end = heap;
  for (std::int64_t position = 0; position < count; ++position) {
    const float score = scores[position];
    if (!std::isnan(score) && !(score <= how.score_limit)) *end++ = {score, position};
  }
  // A heap, since the first few are often all that is wanted.
  std::make_heap(heap, end);
  BoxGroup* unused = groups;
  for (std::int64_t found = 0; end != heap && found < how.most;) {
    std::pop_heap(heap, end--);
    const Box box = between(boxes + 4 * end->position);
    const auto overlaps = [&](const BoxGroup& group) { return group.overlaps(box, how.overlap_limit); };
    if (std::any_of(groups, unused, overlaps)) continue;
    const std::int64_t lane = found++ % BoxGroup::kLanes;
    if (lane == 0) *unused++ = {};
    unused[-1].set(lane, box);
    take(end->position);
  }
}

}  // namespace

std::int64_t suppress(const Suppression& how, const Detections& given, std::int64_t* taken, void* scratch) {
  std::int64_t total = 0;
  for (std::int64_t image = 0; given.count > 0 && image < given.images; ++image) {
    for (std::int64_t kind = 0; kind < given.classes; ++kind) {
      const float* scores = given.scores + (image * given.classes + kind) * given.count;
      suppress_class(how, given.boxes + 4 * image * given.count, scores, given.count, scratch,
                     [&](std::int64_t position) {
                       std::ranges::copy(std::array{image, kind, position}, taken + 3 * total++);
                     });
    }
  }
  return total;
}

}  // namespace kaon::kernels
