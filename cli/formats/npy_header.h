// A .npy file opens with a magic string, a version, and a Python dictionary such as
// {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
#pragma once

#include <string>

#include "formats/byte_source.h"
#include "kaon/tensor.h"

namespace kaon::cli {

struct NpyHeader {
  // BFloat16 stands for two raw bytes, which is all that NumPy records of that type.
  DataType type = DataType::Float32;
  Shape shape;
  bool big_endian = false;
  bool fortran_order = false;
  std::uint32_t characters = 0;  // the UTF-32 characters of each string, with NULs to fill up
};

// Leaves `source` at the first element.
NpyHeader read_npy_header(ByteSource& source);

// For little-endian elements in row-major order.
std::string encode_npy_header(DataType type, const Shape& shape, std::size_t characters = 0);

}  // namespace kaon::cli
