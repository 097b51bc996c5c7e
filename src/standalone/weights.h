// The constants of a generated model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "cpu/weight_store.h"

namespace kaon::standalone {

// What generated code knows of its safetensors file. The code holds values from the same model, so no other
// file will do, and the file's own header need not be parsed.
struct Manifest {
  struct Entry {
    DataType type;
    std::initializer_list<std::int64_t> shape;
    std::size_t bytes;  // strings each end with a NUL
  };

  const char* model;
  const char* kaon_version;
  std::size_t header_bytes;
  std::uint64_t checksum;  // of the header, and then of each tensor
  std::initializer_list<Entry> tensors;
};

class Weights {
 public:
  // Both throw unless they get the very bytes that the manifest describes.
  Weights(const Manifest& manifest, const std::filesystem::path& file);
  Weights(const Manifest& manifest, const char* embedded, std::size_t size);

  kernels::Isa isa() const { return isa_; }
  cpu::WeightStore& store() { return store_; }
  const graph::TensorPointer& tensor(std::size_t index) const { return tensors_[index]; }
  // Frees the tensors that were only needed for packing.
  void finish_loading() { tensors_ = {}; }

 private:
  template <class Read>
  void load(const Manifest& manifest, const std::string& source, std::size_t size, const Read& read);

  kernels::Isa isa_;
  cpu::WeightStore store_;
  std::vector<graph::TensorPointer> tensors_;
};

}  // namespace kaon::standalone
