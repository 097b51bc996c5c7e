#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "formats/byte_source.h"
#include "kaon/tensor.h"

namespace kaon::cli {

// Reads the array in a .npy file as `type`. Its elements are held once, whatever their type and order.
Tensor read_npy(ByteSource& source, DataType type);

// The two parts of a .npy file for a tensor, which must outlive it. NumPy has no bfloat16, so that
// becomes float32; strings become an array of str.
class NpyImage {
 public:
  explicit NpyImage(const TensorView& tensor);

  std::span<const std::byte> header() const { return std::as_bytes(std::span(header_)); }
  std::span<const std::byte> elements() const {
    return {static_cast<const std::byte*>(view_.data()), view_.byte_size()};
  }

 private:
  TensorView view_;
  Tensor widened_;
  std::string header_;
};

}  // namespace kaon::cli
