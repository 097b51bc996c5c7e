// Kaon's own host operations. Each is plain data, so that the generator can print it.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <variant>

#include "graph/host_operation.h"
#include "host/text.h"
#include "kernels/regions.h"

namespace kaon::host {

// The inputs and results of kernels::attend_linearly, in its order and with the batch axis in front.
struct AttendLinearly {
  static constexpr std::string_view kName = "AttendLinearly";
  bool keeps_history;
};

// [rows, pairs] -> [rows, classes]
struct Coupling {
  static constexpr std::string_view kName = "Coupling";
  std::int64_t classes;
};

struct Eliminate {
  static constexpr std::string_view kName = "Eliminate";
};

struct Fourier {
  static constexpr std::string_view kName = "Fourier";
};

// The position of each element among int64, float64 or string keys. One that is not there gets their number,
// unless it is `required`.
struct Lookup {
  static constexpr std::string_view kName = "Lookup";
  std::shared_ptr<const Tensor> sorted_keys;
  std::shared_ptr<const Tensor> positions;
  bool required;
};

// A key for random numbers: the seed, then a count of runs. Without a seed, each load draws its own.
struct NextKey {
  static constexpr std::string_view kName = "NextKey";
  bool is_seeded;
  std::uint32_t seed;
};

// Inputs: images with channels last, boxes [n, 4], and the image of each box, which is in range.
struct PoolRegions {
  static constexpr std::string_view kName = "PoolRegions";
  kernels::RegionPooling how;
};

struct Reinterpret {
  static constexpr std::string_view kName = "Reinterpret";
  DataType type;
};

struct SortRows {
  static constexpr std::string_view kName = "SortRows";
};

// Gives a table with room for all the boxes that it may take, and the number of its rows that it filled.
struct Suppress {
  static constexpr std::string_view kName = "Suppress";
};

// Inputs: a key from NextKey, and a count. Gives float64 numbers in [0, 1), which in the first run are those
// of NumPy's RandomState(seed).
struct Twister {
  static constexpr std::string_view kName = "Twister";
};

using Operation = std::variant<AttendLinearly, Coupling, Eliminate, Fourier, Lookup, NextKey, PoolRegions,
                               Reinterpret, SortRows, Suppress, Twister, ChangeCase, JoinTexts, MatchTexts,
                               ParseNumbers, PrintNumbers, RankTexts, SplitTexts, Tokenize>;

class BuiltIn final : public graph::HostOperation {
 public:
  explicit BuiltIn(const Operation& operation);

  const Operation& operation() const { return operation_; }
  std::string_view name() const override;
  bool varies() const override { return std::holds_alternative<NextKey>(operation_); }
  void run(std::span<const TensorView> inputs, OutputAllocator& results) const override;

 private:
  Operation operation_;
  mutable std::atomic<std::uint64_t> next_key_{0};
};

std::shared_ptr<const graph::HostOperation> built_in(const Operation& operation);

}  // namespace kaon::host
