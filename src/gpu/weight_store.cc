#include "gpu/weight_store.h"

#include <algorithm>
#include <climits>
#include <cmath>

#include "base/fail.h"

namespace kaon::gpu {
namespace {

std::vector<std::int64_t> recipe(const plan::Weights& weights, std::vector<std::int64_t> how) {
  how.push_back(weights.offset);
  how.insert(how.end(), weights.shape.begin(), weights.shape.end());
  how.insert(how.end(), weights.strides.begin(), weights.strides.end());
  return how;
}

}  // namespace

float scale_for_halves(const Tensor& weights) {
  constexpr int kHighestExponent = 14;
  float largest = 0x1p-100F;
  for (const float value : weights.values<float>()) largest = std::max(largest, std::abs(value));
  return std::ldexp(1.0F, kHighestExponent - std::min(std::ilogb(largest), kHighestExponent));
}

Address WeightStore::store(const void* data, std::size_t bytes) {
  constexpr std::size_t kBlock = 2 << 20, kMostStaged = 8 << 20;
  const std::size_t room = aligned(std::max<std::size_t>(bytes, 1));
  Address address = 0;
  if (room > kBlock / 4) {
    address = blocks_.emplace_back(device_.allocate(room, Device::Place::Device))->address;
  } else {
    if (room > free_bytes_) {
      free_ = blocks_.emplace_back(device_.allocate(kBlock, Device::Place::Device))->address;
      free_bytes_ = kBlock;
    }
    address = free_;
    free_ += room;
    free_bytes_ -= room;
  }
  for (std::size_t done = 0; done < bytes; done += kMostStaged) {
    const std::size_t part = std::min(kMostStaged, bytes - done);
    if (staged_bytes_ + part > kMostStaged) {
      channel_.wait();
      staged_bytes_ = 0;
    }
    channel_.upload(address + done, static_cast<const std::byte*>(data) + done, part);
    staged_bytes_ += part;
  }
  return address;
}

Address WeightStore::tensor(const Tensor& constant) {
  Address& known = stored_[{&constant, nullptr, {}}];
  if (known == 0) known = store(constant.data(), constant.byte_size());
  return known;
}

Address WeightStore::vector(const plan::Weights& weights) {
  return matrix({weights.tensor, weights.offset, {1, weights.shape[0]}, {0, weights.strides[0]}}, {});
}

// `convert(offset, column)` gives an element.
template <class T, class Convert>
Address WeightStore::pack(const plan::Weights& weights, std::int64_t chunk, const Convert& convert) {
  const std::size_t first = weights.shape.size() - 2;
  const std::int64_t taps = first == 0 ? 1 : weights.shape[0], channels = weights.shape[first],
                     n = weights.shape.back();
  const std::int64_t padded = chunk == 0 ? channels : (channels + chunk - 1) / chunk * chunk;
  if (taps * padded * n > INT_MAX) unsupported("weights of more than ", INT_MAX, " elements on a GPU");
  const std::int64_t channel_stride = weights.strides[first], column_stride = weights.strides.back();
  std::vector<T> packed(taps * padded * n);
  T* const elements = packed.data();
  for (std::int64_t column = 0; column < n; ++column) {
    for (std::int64_t tap = 0; tap < taps; ++tap) {
      T* target = elements + (chunk == 0 ? tap * channels * n + column : (column * taps + tap) * padded);
      const std::int64_t source = tap * weights.strides[0] + column * column_stride,
                         step = chunk == 0 ? n : 1;
      for (std::int64_t c = 0; c < channels; ++c)
        target[c * step] = convert(source + c * channel_stride, column);
    }
  }
  return store(elements, packed.size() * sizeof(T));
}

Address WeightStore::matrix(const plan::Weights& weights, Layout layout, const plan::Weights* zeros) {
  std::vector<std::int64_t> how = recipe(weights, {static_cast<int>(layout.type), layout.chunk});
  if (zeros != nullptr) how = recipe(*zeros, std::move(how));
  Address& known = stored_[{weights.tensor.get(), zeros == nullptr ? nullptr : zeros->tensor.get(), how}];
  if (known != 0) return known;
  if (zeros != nullptr) {
    const bool is_signed = weights.tensor->type() == DataType::Int8;
    return known = pack<std::int16_t>(
               weights, layout.chunk,
               [is_signed, codes = weights.data<std::uint8_t>(), zero = zeros->data<std::int32_t>(),
                stride = zeros->strides[0]](std::int64_t offset, std::int64_t column) {
                 const int code = codes[offset] - (is_signed && codes[offset] > INT8_MAX ? 256 : 0);
                 return static_cast<std::int16_t>(code - zero[column * stride]);
               });
  }
  if (layout.type == DataType::Float16) {
    return known = pack<Float16>(
               weights, layout.chunk,
               [values = weights.data<float>(), scale = scale_for_halves(*weights.tensor)](
                   std::int64_t offset, std::int64_t) { return Float16(values[offset] * scale); });
  }
  return known = pack<std::uint32_t>(weights, layout.chunk,
                                     [words = weights.data<std::uint32_t>()](
                                         std::int64_t offset, std::int64_t) { return words[offset]; });
}

}  // namespace kaon::gpu
