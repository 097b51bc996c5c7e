#include "gpu/devices.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/fail.h"

namespace kaon::gpu {
namespace {

struct Driver {
  std::string_view name;
  void (*list)(DeviceList&);
  std::shared_ptr<Device> (*open)(int);
};

// In order of preference.
constexpr std::array kDrivers{Driver{"cuda", list_cuda_devices, open_cuda_device},
                              Driver{"vulkan", list_vulkan_devices, open_vulkan_device}};

DeviceList list_of(const Driver& driver) {
  DeviceList list;
  try {
    driver.list(list);
    if (list.gpus.empty() && list.notes.empty())
      list.notes.push_back(text(driver.name, ": there is no device"));
  } catch (const Error& error) {
    list.notes.push_back(text(driver.name, ": ", error.what()));
  }
  return list;
}

// Hosts make sessions anew for each batch of work, so a device and its kernels stay for the life of the
// process. They are never destroyed, since the drivers may be gone by then.
std::shared_ptr<Device> open(const Driver& driver, const DeviceInfo& info) {
  static std::mutex mutex;
  static auto& opened = *new std::map<std::string, std::shared_ptr<Device>>;
  const std::lock_guard lock(mutex);
  std::shared_ptr<Device>& device = opened[info.id];
  if (!device) device = driver.open(std::stoi(info.id.substr(driver.name.size() + 1)));
  return device;
}

std::shared_ptr<Device> open_best_hardware(const Logger& log) {
  for (const Driver& driver : kDrivers) {
    for (const DeviceInfo& info : list_of(driver).gpus) {
      try {
        if (!info.is_hardware) continue;
        std::shared_ptr<Device> device = open(driver, info);
        log(LogLevel::Info, text("the device 'auto' is ", info.id, ", ", info.name));
        return device;
      } catch (const Error& error) {
        log(LogLevel::Warning, text(info.id, " is passed over: ", error.what()));
      }
    }
  }
  log(LogLevel::Info, "the device 'auto' is the CPU, since there is no GPU");
  return nullptr;
}

bool is_index(std::string_view digits) {
  return !digits.empty() && std::ranges::all_of(digits, [](char c) { return c >= '0' && c <= '9'; });
}

}  // namespace

std::shared_ptr<Device> choose_device(const SessionOptions& options, const Logger& log) {
  const std::string_view id = options.device;
  if (options.vulkan) {
    if (id != "vulkan")
      invalid_argument("a Vulkan device is given, so the device must be 'vulkan', not '", id, "'");
    return adopt_vulkan_device(*options.vulkan);
  }
  if (id == "cpu") return nullptr;
  if (id == "auto") return open_best_hardware(log);

  const std::size_t colon = id.find(':');
  const bool has_index = colon != std::string_view::npos;
  const auto* driver = std::ranges::find(kDrivers, id.substr(0, colon), &Driver::name);
  if (driver == kDrivers.end() || (has_index && !is_index(id.substr(colon + 1)))) {
    invalid_argument("unknown device '", id, "'; the devices are: cpu, auto, cuda, cuda:N, vulkan, vulkan:N");
  }
  DeviceList list = list_of(*driver);
  std::ranges::stable_partition(list.gpus, &DeviceInfo::is_hardware);
  for (const DeviceInfo& info : list.gpus) {
    if (!has_index || info.id == id) return open(*driver, info);
    list.notes.push_back(text("there is ", info.id));
  }
  std::string reasons;
  for (const std::string& note : list.notes) reasons += text(reasons.empty() ? "" : "; ", note);
  fail(ErrorCode::Device, "the device '", id, "' is not available (", reasons, ")");
}

}  // namespace kaon::gpu

kaon::DeviceList kaon::list_devices() {
  DeviceList all;
  for (const gpu::Driver& driver : gpu::kDrivers) {
    const DeviceList list = gpu::list_of(driver);
    all.gpus.insert(all.gpus.end(), list.gpus.begin(), list.gpus.end());
    all.notes.insert(all.notes.end(), list.notes.begin(), list.notes.end());
  }
  return all;
}
