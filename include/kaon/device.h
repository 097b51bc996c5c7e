// The GPUs of this machine, and what a session has placed on one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "kaon/export.h"

namespace kaon {

struct DeviceInfo {
  std::string id;  // for SessionOptions::device: "cuda:0"
  std::string name;
  bool is_hardware = true;  // not a GPU that the CPU emulates
  bool has_matrix_units = false;
  std::uint64_t memory_bytes = 0;
};

struct DeviceList {
  std::vector<DeviceInfo> gpus;
  // Why a driver has none, or one of its devices cannot be used.
  std::vector<std::string> notes;
};

// Opens the CUDA and Vulkan libraries, if they are there.
KAON_API DeviceList list_devices();

// The host's own device, for SessionOptions::vulkan. It must outlive the session, and be made for Vulkan 1.3
// with shaderInt64, storageBuffer16BitAccess, storageBuffer8BitAccess, bufferDeviceAddress and
// timelineSemaphore.
struct VulkanDevice {
  void* instance;         // VkInstance
  void* physical_device;  // VkPhysicalDevice
  void* device;           // VkDevice
  void* queue;            // VkQueue, for loading and for runs that are given no other
  std::uint32_t queue_family;
  // Whether shaderFloat64 is on.
  bool float64 = false;
  // Whether cooperativeMatrix, shaderFloat16, vulkanMemoryModel, subgroupSizeControl and
  // computeFullSubgroups are on.
  bool cooperative_matrix = false;
};

// The counts are of the core operations that remain after rewriting, with those in an If or a Loop counted
// once. They are all zero on the CPU. For a model that compiles per input they are the latest run's.
struct Placement {
  struct Operations {
    std::string name;
    std::size_t count = 0;
    std::string reason{};  // for being left on the CPU
  };

  DeviceInfo device{"cpu", "CPU"};
  std::size_t nodes = 0;
  // Stretches of nodes that run on the GPU alone, or on the CPU alone.
  std::size_t splits = 0;
  // Where a run waits for the GPU, since a size or a branch depends on data.
  std::size_t waits = 0;
  std::size_t on_matrix_units = 0;
  std::size_t weight_bytes = 0;  // on the GPU
  std::vector<Operations> on_gpu{};
  std::vector<Operations> on_cpu{};
};

// The bytes that a run copied between the host's memory and the GPU's.
struct Traffic {
  std::size_t to_device = 0;
  std::size_t from_device = 0;
};

}  // namespace kaon
