#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>

namespace kaon::cli {

// A known number of bytes, read once from first to last.
class ByteSource {
 public:
  explicit ByteSource(std::uint64_t size) : remaining_(size) {}
  virtual ~ByteSource() = default;

  std::uint64_t remaining() const { return remaining_; }
  // Throws if fewer bytes are left.
  void read(void* destination, std::size_t count);

 private:
  virtual void fetch(void* destination, std::size_t count) = 0;

  std::uint64_t remaining_;
};

class FileSource final : public ByteSource {
 public:
  explicit FileSource(const std::filesystem::path& path);

 private:
  void fetch(void* destination, std::size_t count) override;

  std::ifstream stream_;
};

}  // namespace kaon::cli
