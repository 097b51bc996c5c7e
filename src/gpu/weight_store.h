#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "gpu/channel.h"
#include "plan/weights.h"

namespace kaon::gpu {

// Weights are multiplied by this power of two before they are rounded to float16, so that small ones keep
// their bits.
float scale_for_halves(const Tensor& weights);

// Puts a session's constants on the device, each once. They are there when the channel has been waited for.
class WeightStore {
 public:
  // Of weights [taps, channels, n] or [channels, n].
  struct Layout {
    // Float32, Float16 with scale_for_halves, or Int16 for 8-bit codes less their zeros.
    DataType type = DataType::Float32;
    // With 0 the order stays. Otherwise it is [n, taps, channels], with the channels padded to a multiple of
    // this.
    std::int64_t chunk = 0;
  };

  WeightStore(Device& device, Channel& channel, std::vector<std::unique_ptr<Memory>>& blocks)
      : device_(device), channel_(channel), blocks_(blocks) {}

  Address tensor(const Tensor& constant);
  // Of float32 or int32.
  Address vector(const plan::Weights& weights);
  // `zeros` has one for each column of codes.
  Address matrix(const plan::Weights& weights, Layout layout, const plan::Weights* zeros = nullptr);

 private:
  // A plan's constants all exist before the first is stored, so no address stands for two of them.
  using Key = std::tuple<const void*, const void*, std::vector<std::int64_t>>;

  template <class T, class Convert>
  Address pack(const plan::Weights& weights, std::int64_t chunk, const Convert& convert);
  Address store(const void* data, std::size_t bytes);

  Device& device_;
  Channel& channel_;
  std::vector<std::unique_ptr<Memory>>& blocks_;
  std::map<Key, Address> stored_;
  Address free_ = 0;
  std::size_t free_bytes_ = 0;
  std::size_t staged_bytes_ = 0;
};

}  // namespace kaon::gpu
