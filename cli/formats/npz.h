// A .npz file is a zip archive of .npy files.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kaon/session.h"
#include "support/staged_files.h"

namespace kaon::cli {

class NpzReader {
 public:
  explicit NpzReader(const std::filesystem::path& path);
  ~NpzReader();

  // As they were given to numpy.savez.
  const std::vector<std::string>& names() const { return names_; }
  // Reads the array called `names()[array]` as `type`.
  Tensor read(std::size_t array, DataType type);

 private:
  struct Archive;
  std::unique_ptr<Archive> archive_;
  std::vector<std::string> names_;
  std::vector<unsigned> entries_;  // where in the archive each array is
};

// Uncompressed, like numpy.savez. No name starts with a slash.
void write_npz(std::span<const Input> arrays, const WriteAt& write);

}  // namespace kaon::cli
