#include "ort/memory.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/memory.h"

namespace kaon::ort {
namespace {

constexpr OrtMemoryInfo kHostMemory;

OrtAllocator heap{
    .version = ORT_API_VERSION,
    .Alloc = [](OrtAllocator*, std::size_t bytes) -> void* { return try_allocate_aligned(bytes); },
    .Free = [](OrtAllocator*, void* data) { std::free(data); },
    .Info = [](const OrtAllocator*) { return &kHostMemory; },
    .Reserve = [](OrtAllocator* self, std::size_t bytes) { return self->Alloc(self, bytes); }};

std::string_view known_name(std::string_view name) {
  static constexpr std::array<std::string_view, 3> kNames{"Cpu", "Cuda", "CudaPinned"};
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end())
    invalid_argument("unknown memory '", name, "'; Kaon has Cpu, Cuda and CudaPinned");
  return *found;
}

void define_memory_info(OrtApi& api) {
  using Info = const OrtMemoryInfo&;
  define(api.CreateMemoryInfo,
         [](std::string_view name, OrtAllocatorType allocator, int id, OrtMemType type, OrtMemoryInfo*& out) {
           out = new OrtMemoryInfo{known_name(name), allocator, name == "Cpu" ? 0 : id, type};
         });
  define(api.CreateCpuMemoryInfo, [](OrtAllocatorType allocator, OrtMemType type, OrtMemoryInfo*& out) {
    out = new OrtMemoryInfo{.allocator = allocator, .type = type};
  });
  define(api.CompareMemoryInfo, [](Info a, Info b, int& out) { out = a == b ? 0 : -1; });
  define(api.MemoryInfoGetName, [](Info info, const char*& out) { out = info.name.data(); });
  define(api.MemoryInfoGetId, [](Info info, int& out) { out = info.id; });
  define(api.MemoryInfoGetMemType, [](Info info, OrtMemType& out) { out = info.type; });
  define(api.MemoryInfoGetType, [](Info info, OrtAllocatorType& out) { out = info.allocator; });
  api.MemoryInfoGetDeviceType = [](const OrtMemoryInfo* info, OrtMemoryInfoDeviceType* out) {
    *out = info->name == "Cpu" ? OrtMemoryInfoDeviceType_CPU : OrtMemoryInfoDeviceType_GPU;
  };
  api.MemoryInfoGetDeviceMemType = [](const OrtMemoryInfo* info) noexcept {
    return info->name == "CudaPinned" ? OrtDeviceMemoryType_HOST_ACCESSIBLE : OrtDeviceMemoryType_DEFAULT;
  };
  define_release(api.ReleaseMemoryInfo);
}

void define_allocators(OrtApi& api) {
  define(api.GetAllocatorWithDefaultOptions, [](OrtAllocator*& out) { out = &heap; });
  define(api.AllocatorAlloc, [](OrtAllocator& allocator, std::size_t bytes, void*& out) {
    out = allocate_bytes(allocator, bytes);
  });
  define(api.AllocatorFree, [](OrtAllocator& allocator, void* data) { allocator.Free(&allocator, data); });
  define(api.AllocatorGetInfo,
         [](const OrtAllocator& allocator, const OrtMemoryInfo*& out) { out = allocator.Info(&allocator); });
}

}  // namespace

OrtAllocator& host_allocator() { return heap; }

void* allocate_bytes(OrtAllocator& allocator, std::size_t bytes) {
  void* data = allocator.Alloc(&allocator, std::max<std::size_t>(bytes, 1));
  if (data == nullptr) fail(ErrorCode::OutOfMemory, "the allocator cannot give ", bytes, " bytes");
  return data;
}

Allocated<char> copy_text(OrtAllocator& allocator, std::string_view text) {
  Allocated<char> copy = allocate<char>(allocator, text.size() + 1);
  *std::ranges::copy(text, copy.get()).out = '\0';
  return copy;
}

void define_memory(OrtApi& api) {
  define_memory_info(api);
  define_allocators(api);
}

}  // namespace kaon::ort
