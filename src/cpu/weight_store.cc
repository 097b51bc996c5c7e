#include "cpu/weight_store.h"

#include "base/memory.h"
#include "kernels/matmul.h"
#include "kernels/move.h"
#include "kernels/pairs.h"

namespace kaon::cpu {
namespace {

class AlignedResource final : public std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override { return allocate_aligned(bytes); }
  void do_deallocate(void* data, std::size_t /*bytes*/, std::size_t /*alignment*/) override {
    std::free(data);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

// Never destroyed, since a host's static session may outlive this library's statics.
AlignedResource* aligned_resource() {
  static auto* const resource = new AlignedResource;
  return resource;
}

}  // namespace

WeightStore::WeightStore(kernels::Isa isa) : isa_(isa), memory_(aligned_resource()) {}

const float*& WeightStore::made_from(const plan::Weights& weights, std::vector<std::int64_t> recipe) {
  recipe.insert(recipe.end(), weights.shape.begin(), weights.shape.end());
  return packed_[{weights.data<float>(), std::move(recipe), weights.strides}];
}

const float* WeightStore::packed(const plan::Weights& matrix) {
  const float*& known = packed_[{matrix.data<float>(), matrix.shape, matrix.strides}];
  if (known != nullptr) return known;
  const std::int64_t depth = matrix.shape[0], columns = matrix.shape[1];
  auto* packed = allocate<float>(kernels::packed_size(depth, columns));
  matmul_kernels(isa_).pack({matrix.data<float>(), matrix.strides[0], matrix.strides[1]}, depth, columns,
                            packed);
  return known = packed;
}

const float* WeightStore::packed_in_pairs(const plan::Weights& matrix) {
  const float*& known = made_from(matrix, {2});
  if (known != nullptr) return known;
  const std::int64_t columns = matrix.shape[1], depth = kernels::pair_count(matrix.shape[0]);
  std::vector<float> pairs(2 * depth * columns);
  pair_kernels(isa_).from_rows({matrix.data<float>(), matrix.strides[1], matrix.strides[0]}, columns,
                               matrix.shape[0], pairs.data());
  auto* packed = allocate<float>(kernels::packed_size(depth, columns));
  matmul_kernels(isa_).pack({pairs.data(), 1, depth}, depth, columns, packed);
  return known = packed;
}

const float* WeightStore::transposed(const plan::Weights& matrix) {
  const std::int64_t depth = matrix.shape[0], columns = matrix.shape[1];
  auto* transposed = allocate<float>(depth * columns);
  move_kernels(isa_).copy({matrix.data<float>(), matrix.strides[1], matrix.strides[0]},
                          {transposed, depth, 1}, columns, depth);
  return transposed;
}

const float* WeightStore::padded(const plan::Weights& vector) {
  // A whole vector more, since a group's part of a bias may start anywhere.
  const std::int64_t count = vector.shape[0], size = count + kernels::kColumnPadding;
  auto* padded = allocate<float>(size);
  for (std::int64_t i = 0; i < size; ++i)
    padded[i] = i < count ? vector.data<float>()[i * vector.strides[0]] : 0;
  return padded;
}

}  // namespace kaon::cpu
