#include "kernels/top_k.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <type_traits>

namespace kaon::kernels {
namespace {

// The best comes first in ascending order.
struct Candidate {
  std::int64_t key;
  std::int64_t position;

  bool operator<(const Candidate& other) const {
    return key != other.key ? key < other.key : position < other.position;
  }
};
static_assert(sizeof(Candidate) == top_k_scratch_bytes(1));

// An integer that sorts as the value does.
template <class T>
std::int64_t key_of(T value) {
  if constexpr (std::is_same_v<T, std::uint64_t>) {
    return static_cast<std::int64_t>(value ^ (std::uint64_t{1} << 63));
  } else if constexpr (std::is_integral_v<T>) {
    return value;
  } else if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(value)) return INT64_MAX;
    const auto magnitude = std::bit_cast<std::int64_t>(std::abs(static_cast<double>(value)));
    return value < 0 ? -magnitude : magnitude;
  } else {
    return key_of(static_cast<float>(value));
  }
}

// Keeps only what beats the worst of the best so far, and thins that out whenever enough has gathered.
template <class T>
std::int64_t collect(const T* row, std::int64_t length, std::int64_t count, bool largest, Candidate* kept) {
  const std::int64_t capacity = 2 * count + 8;
  std::int64_t size = 0;
  Candidate worst{INT64_MAX, INT64_MAX};
  for (std::int64_t position = 0; position < length; ++position) {
    const std::int64_t key = key_of(row[position]);
    const Candidate candidate{largest ? ~key : key, position};
    if (!(candidate < worst)) continue;
    kept[size++] = candidate;
    if (size == capacity) {
      std::nth_element(kept, kept + count - 1, kept + size);
      worst = kept[count - 1];
      size = count;
    }
  }
  return size;
}

}  // namespace

void top_k(const TopKKernels& kernels, DataType type, const void* row, std::int64_t length,
           std::int64_t count, bool largest, std::int64_t* positions, void* scratch) {
  if (count == 0) return;
  if (type == DataType::Float32 &&
      kernels.select(static_cast<const float*>(row), length, count, largest, positions))
    return;
  auto* kept = static_cast<Candidate*>(scratch);
  const std::int64_t size = visit_type(
      type, [&]<class T>(T) { return collect(static_cast<const T*>(row), length, count, largest, kept); });
  std::sort(kept, kept + size);
  for (std::int64_t i = 0; i < count; ++i) positions[i] = kept[i].position;
}

}  // namespace kaon::kernels
