#pragma once

#include <map>
#include <memory_resource>
#include <tuple>
#include <vector>

#include "kernels/isa.h"
#include "plan/weights.h"

namespace kaon::cpu {

// Holds weights in the kernels' layouts, each once, side by side in the order of their use.
class WeightStore {
 public:
  explicit WeightStore(kernels::Isa isa);

  // A float32 matrix, for Product::b.
  const float* packed(const plan::Weights& matrix);
  // The same in pairs of bfloat16.
  const float* packed_in_pairs(const plan::Weights& matrix);
  // A float32 matrix with each column's elements adjacent.
  const float* transposed(const plan::Weights& matrix);
  // A float32 vector, for Product::start.
  const float* padded(const plan::Weights& vector);
  // Where to note what is made from `weights` in the way that `recipe` stands for. It is null at first.
  const float*& made_from(const plan::Weights& weights, std::vector<std::int64_t> recipe);

  template <class T>
  T* allocate(std::int64_t count) {
    constexpr std::size_t kAlignment = 64;
    return static_cast<T*>(memory_.allocate(static_cast<std::size_t>(count) * sizeof(T) + 1, kAlignment));
  }

 private:
  // A plan's constants all exist before the first is packed, so no address stands for two of them.
  using Key = std::tuple<const void*, std::vector<std::int64_t>, std::vector<std::int64_t>>;

  kernels::Isa isa_;
  std::pmr::monotonic_buffer_resource memory_;
  std::map<Key, const float*> packed_;
};

}  // namespace kaon::cpu
