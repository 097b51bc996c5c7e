#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "ort/api.h"

struct OrtMemoryInfo {
  std::string_view name = "Cpu";  // of a string literal
  OrtAllocatorType allocator = OrtDeviceAllocator;
  int id = 0;
  OrtMemType type = OrtMemTypeDefault;

  bool is_on_gpu() const { return name == "Cuda"; }
  bool operator==(const OrtMemoryInfo&) const = default;
};

namespace kaon::ort {

// Frees memory that came from an allocator.
struct GiveBack {
  OrtAllocator* allocator;
  void operator()(void* data) const { allocator->Free(allocator, data); }
};
template <class T>
using Allocated = std::unique_ptr<T[], GiveBack>;

// It has no state, so it is handed out to all and never released.
OrtAllocator& host_allocator();

// Never null.
void* allocate_bytes(OrtAllocator& allocator, std::size_t bytes);

template <class T>
Allocated<T> allocate(OrtAllocator& allocator, std::size_t count) {
  return {static_cast<T*>(allocate_bytes(allocator, count * sizeof(T))), {&allocator}};
}

// With a NUL at its end.
Allocated<char> copy_text(OrtAllocator& allocator, std::string_view text);

}  // namespace kaon::ort
