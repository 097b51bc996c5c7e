// The three file formats behind one interface.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kaon/session.h"
#include "support/staged_files.h"

namespace kaon::cli {

enum class FileFormat { Npy, Npz, Pb };

// By the extension, in either case.
std::optional<FileFormat> format_of(const std::filesystem::path& path);

// A tensor in a file. NumPy arrays are read only when they are asked for.
struct StoredTensor {
  std::string origin;  // where it is, for messages
  std::string name;    // the name stored with it, or else that of its file
  // The 2 of a file input_2.pb or input_2.npy, or of an array arr_2.
  std::optional<std::size_t> position;
  // To be called once. Converts to the given type.
  std::function<Tensor(DataType)> read;
};

std::vector<StoredTensor> open_tensor_file(const std::filesystem::path& path);

// A .pb file's tensor, in the type that it was stored in.
NamedTensor read_pb(const std::filesystem::path& path);

// Only a .npz file takes other than one tensor.
void write_tensor_file(FileFormat format, std::span<const Input> tensors, const WriteAt& write);

}  // namespace kaon::cli
