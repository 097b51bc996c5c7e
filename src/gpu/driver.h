// All that the back end asks of CUDA or Vulkan: allocate, compile, launch and wait. Even a copy is a launch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "kaon/device.h"

namespace kaon::gpu {

using Address = std::uint64_t;

// The public API gives device addresses as pointers.
inline Address address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
inline void* pointer_to(Address address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

struct MatrixUnits {
  int fragment;  // the side of a square of halves that they multiply
  int lanes;     // the threads that hold one
  bool has_known_layout;
};

struct Traits {
  int units;  // that each run groups by themselves
  int shared_bytes;
  bool float64;
  std::optional<MatrixUnits> matrix_units;
};

// A kernel in the common language of kernels/. Its entry is run(group, thread).
struct KernelText {
  struct SharedArray {
    std::string type;
    std::string name;
    std::int64_t count;
  };

  std::string name;
  int threads;
  // How many groups should fit on a unit, which bounds their registers.
  int resident_groups = 1;
  int argument_count = 0;  // each has 64 bits
  bool uses_float64 = false;
  bool uses_matrix_units = false;
  std::vector<SharedArray> shared{};
  std::string body{};
};

struct Kernel {
  std::string name;
  std::string source;  // in the driver's language
  int threads;
  int argument_count;
  bool uses_matrix_units;

  std::mutex loading;
  std::shared_ptr<void> loaded;  // the driver's handle
};

// Launches that run one after another.
struct Commands {
  std::vector<const Kernel*> kernels;
  std::vector<std::uint32_t> groups;
  std::vector<std::uint64_t> arguments;

  bool operator==(const Commands&) const = default;
};

class Memory {
 public:
  virtual ~Memory() = default;

  Address address = 0;
  std::byte* host = nullptr;  // if the host can reach it
  std::size_t bytes = 0;
};

class Stream {
 public:
  // The most recordings that a stream keeps when it could drop one.
  static constexpr std::size_t kMostRecordings = 128;

  virtual ~Stream() = default;
  // One submission, which does not wait. A recording of the same kernels is used again.
  virtual void submit(const Commands& commands) = 0;
  virtual void wait() = 0;
  // Submits and waits. Returns when each launch ended, by the device's clock, in seconds from the start of
  // the first. A stream takes either this or `submit`, never both.
  virtual std::vector<double> run_timed(const Commands& commands) = 0;
  // A function, for any thread, that waits for what has been submitted so far.
  virtual std::function<void()> mark() = 0;
};

// Shared by sessions and threads.
class Device {
 public:
  enum class Place : std::uint8_t { Device, Host };

  virtual ~Device() = default;

  virtual std::unique_ptr<Memory> allocate(std::size_t bytes, Place place) = 0;
  // On the host's stream or queue, if one is given.
  virtual std::unique_ptr<Stream> open_stream(std::optional<void*> given) = 0;

  virtual std::string translate(const KernelText& text) const = 0;
  // Names all that the result of `compile` depends on, beside the source.
  virtual std::string compiler() const = 0;
  // Adds the compiler's warnings to `remarks`.
  virtual std::string compile(const std::string& source, std::string& remarks) const = 0;
  virtual std::shared_ptr<void> load(const Kernel& kernel, const std::string& binary) = 0;

  // The one kernel with this text. It is not loaded at first.
  Kernel& kernel(const KernelText& text);
  // The answer that `find_out` gave the first time that this device was asked.
  bool remember(const std::string& question, const std::function<bool()>& find_out);
  // A kernel names its step to the host by a number, from 1, which stands for the start of a message.
  std::uint64_t number_of(const std::string& origin);
  std::string origin_of(std::uint64_t number);

  DeviceInfo info;
  Traits traits{};

 protected:
  void forget_kernels() { kernels_.clear(); }

 private:
  std::mutex kernels_mutex_;
  std::unordered_map<std::string_view, std::unique_ptr<Kernel>> kernels_;  // by source
  std::mutex answers_mutex_;
  std::unordered_map<std::string, bool> answers_;
  std::mutex origins_mutex_;
  std::unordered_map<std::string, std::uint64_t> origins_;
};

// What the two drivers give. Each throws ErrorCode::Device if its library is absent.
void list_cuda_devices(DeviceList& list);
void list_vulkan_devices(DeviceList& list);
std::shared_ptr<Device> open_cuda_device(int index);
std::shared_ptr<Device> open_vulkan_device(int index);
std::shared_ptr<Device> adopt_vulkan_device(const VulkanDevice& given);

// The text of a file in kernels/.
std::string_view kernel_file(std::string_view name);

}  // namespace kaon::gpu
