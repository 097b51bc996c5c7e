#include "host/operations.h"

#include <unistd.h>
#include <algorithm>

#include <random>

#include "base/fail.h"
#include "kernels/coupling.h"
#include "kernels/elimination.h"
#include "kernels/fourier.h"
#include "kernels/linear_attention.h"
#include "kernels/lookup.h"
#include "kernels/sort_rows.h"
#include "kernels/suppression.h"

namespace kaon::host {
namespace {

void perform(const AttendLinearly& op, Inputs inputs, OutputAllocator& results) {
  const auto data = [&](std::size_t index) {
    return index < inputs.size() ? inputs[index].values<float>().data() : nullptr;
  };
  const Shape& shape = inputs[1].shape();
  const std::int64_t batch = shape[0], heads = shape[1], tokens = shape[2], readers = shape[3];
  const std::int64_t rows = shape[4], columns = inputs[0].shape()[3];
  auto* states = allocate<float>(results, 0, inputs[0].shape());
  std::ranges::copy(inputs[0].values<float>(), states);
  auto* history = allocate<float>(results, 2, {batch, heads, op.keeps_history ? tokens : 0, rows, columns});
  kernels::attend_linearly({batch * heads, tokens, readers, rows, columns, data(1), data(2), data(3), data(4),
                            data(5), states,
                            allocate<float>(results, 1, {batch, heads, tokens, readers, columns}),
                            op.keeps_history ? history : nullptr, allocate<float>(results, 3, {columns})});
}

void perform(const Coupling& op, Inputs inputs, OutputAllocator& results) {
  const std::int64_t rows = inputs[0].shape()[0];
  auto* probabilities = allocate<float>(results, 0, {rows, op.classes});
  auto* scratch = static_cast<float*>(
      allocate_scratch(results, 1, (op.classes + 1) * op.classes * std::int64_t{sizeof(float)}));
  kernels::couple_pairs(inputs[0].values<float>().data(), probabilities, rows, op.classes, scratch);
}

void perform(const Eliminate& /*op*/, Inputs inputs, OutputAllocator& results) {
  const Shape& shape = inputs[0].shape();
  auto* matrices = allocate<double>(results, 0, shape);
  std::ranges::copy(inputs[0].values<double>(), matrices);
  kernels::eliminate(matrices, shape[0], shape[1], shape[2], allocate<double>(results, 1, {shape[0]}));
}

void perform(const Fourier& /*op*/, Inputs inputs, OutputAllocator& results) {
  const Shape& shape = inputs[0].shape();
  kernels::fourier_transform(inputs[0].values<double>().data(), allocate<double>(results, 0, shape), shape[0],
                             shape[1],
                             allocate_scratch(results, 1, kernels::fourier_scratch_bytes(shape[1])));
}

template <class Key>
void look_up(const Lookup& op, const TensorView& x, std::int64_t* found) {
  const auto keys = op.sorted_keys->values<Key>(), elements = x.values<Key>();
  kernels::look_up<Key>(keys, op.positions->values<std::int64_t>().data(), elements, found);
  for (std::size_t i = 0; op.required && i < elements.size(); ++i) {
    if (found[i] == std::ssize(keys)) invalid_argument("'", elements[i], "' is not a known category");
  }
}

void perform(const Lookup& op, Inputs inputs, OutputAllocator& results) {
  auto* found = allocate<std::int64_t>(results, 0, inputs[0].shape());
  switch (inputs[0].type()) {
    case DataType::String: look_up<const char*>(op, inputs[0], found); break;
    case DataType::Float64: look_up<double>(op, inputs[0], found); break;
    default: look_up<std::int64_t>(op, inputs[0], found);
  }
}

template <class T>
void pool(const kernels::RegionPooling& how, Inputs inputs, OutputAllocator& results) {
  const Shape& shape = inputs[0].shape();
  const std::int64_t count = inputs[2].shape()[0];
  kernels::pool_regions<T>(how,
                           {inputs[0].values<T>().data(), shape[1], shape[2], shape[3],
                            inputs[1].values<T>().data(), inputs[2].values<std::int64_t>().data(), count},
                           allocate<T>(results, 0, {count, how.height, how.width, shape[3]}));
}

void perform(const PoolRegions& op, Inputs inputs, OutputAllocator& results) {
  (inputs[0].type() == DataType::Float32 ? pool<float> : pool<double>)(op.how, inputs, results);
}

void perform(const Reinterpret& op, Inputs inputs, OutputAllocator& results) {
  std::copy_n(static_cast<const std::byte*>(inputs[0].data()), inputs[0].byte_size(),
              static_cast<std::byte*>(results.allocate(0, op.type, inputs[0].shape())));
}

void perform(const SortRows& /*op*/, Inputs inputs, OutputAllocator& results) {
  const Shape& shape = inputs[0].shape();
  kernels::sort_rows(inputs[0].type(), inputs[0].data(), shape[0], shape[1],
                     allocate<std::int64_t>(results, 0, {shape[0]}));
}

void perform(const Suppress& /*op*/, Inputs inputs, OutputAllocator& results) {
  const Shape& shape = inputs[1].shape();
  const kernels::Detections given{inputs[0].values<float>().data(), inputs[1].values<float>().data(),
                                  shape[0], shape[1], shape[2]};
  const kernels::Suppression how{inputs[2].values<std::int64_t>()[0], inputs[3].values<float>()[0],
                                 inputs[4].values<float>()[0]};
  auto* taken = allocate<std::int64_t>(results, 0, {shape.element_count(), 3});
  void* scratch = allocate_scratch(results, 2, kernels::suppression_scratch_bytes(given.count));
  *allocate<std::int64_t>(results, 1, {}) = kernels::suppress(how, given, taken, scratch);
}

void perform(const Twister& /*op*/, Inputs inputs, OutputAllocator& results) {
  const std::uint64_t key = inputs[0].values<std::uint64_t>()[0];
  const std::int64_t count = inputs[1].values<std::int64_t>()[0];
  std::mt19937 words(static_cast<std::uint32_t>((key >> 32U) + key * 0x9E3779B9));
  std::generate_n(allocate<double>(results, 0, {count}), count, [&] {
    const std::uint64_t high = words() >> 5U;
    return static_cast<double>(high << 26U | words() >> 6U) * 0x1p-53;
  });
}

std::uint64_t random_key() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

}  // namespace

BuiltIn::BuiltIn(const Operation& operation) : operation_(operation) {  // NOLINT(modernize-pass-by-value)
  if (const auto* key = std::get_if<NextKey>(&operation_)) {
    next_key_ = key->is_seeded ? std::uint64_t{key->seed} << 32U : random_key();
  }
}

std::string_view BuiltIn::name() const {
  return std::visit([](const auto& op) { return op.kName; }, operation_);
}

void BuiltIn::run(Inputs inputs, OutputAllocator& results) const {
  std::visit(
      [&]<class Op>(const Op& op) {
        if constexpr (std::is_same_v<Op, NextKey>) {
          // Forked workers must not all draw the same numbers.
          const std::uint64_t process = op.is_seeded ? 0 : static_cast<std::uint64_t>(getpid()) << 40U;
          *allocate<std::uint64_t>(results, 0, {}) =
              next_key_.fetch_add(1, std::memory_order_relaxed) + process;
        } else {
          perform(op, inputs, results);
        }
      },
      operation_);
}

std::shared_ptr<const graph::HostOperation> built_in(const Operation& operation) {
  return std::make_shared<const BuiltIn>(operation);
}

}  // namespace kaon::host
