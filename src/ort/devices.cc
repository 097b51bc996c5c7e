// The devices that a session can be given.
#include "ort/devices.h"

#include <algorithm>
#include <deque>

#include "kaon/device.h"

// Those of devices, which cannot be changed.
struct OrtKeyValuePairs {
  std::vector<const char*> keys;
  std::vector<const char*> values;
};

struct OrtHardwareDevice {
  OrtHardwareDeviceType type;
  std::uint32_t vendor_id;
  const char* vendor;
  int index;
};

struct OrtEpDevice {
  const char* provider;
  OrtHardwareDevice hardware;
  std::string index = std::to_string(hardware.index);
  OrtKeyValuePairs options;

  bool is_gpu() const { return hardware.type == OrtHardwareDeviceType_GPU; }
};

namespace kaon::ort {
namespace {

const OrtKeyValuePairs no_pairs;

struct Devices {
  Devices() {
    constexpr std::uint32_t kNvidia = 0x10DE;
    list.push_back({"CPUExecutionProvider", {OrtHardwareDeviceType_CPU, 0, "", 0}});
    for (const DeviceInfo& gpu : list_devices().gpus) {
      constexpr std::string_view kCuda = "cuda:";
      if (!gpu.id.starts_with(kCuda)) continue;
      const int index = std::stoi(gpu.id.substr(kCuda.size()));
      list.push_back({"CUDAExecutionProvider", {OrtHardwareDeviceType_GPU, kNvidia, "NVIDIA", index}});
      list.back().options = {{"device_id"}, {list.back().index.c_str()}};
    }
    for (const OrtEpDevice& device : list) pointers.push_back(&device);
    // In the order of preference.
    if (list.back().is_gpu()) providers.push_back(list.back().provider);
    providers.push_back(list.front().provider);
  }

  std::deque<OrtEpDevice> list;
  std::vector<const OrtEpDevice*> pointers;
  std::vector<const char*> providers;
};

// The GPU's driver is opened only for a host that asks.
const Devices& devices() {
  static const Devices found;
  return found;
}

void define_descriptions(OrtApi& api) {
  using Device = const OrtEpDevice*;
  using Hardware = const OrtHardwareDevice*;
  api.EpDevice_EpName = [](Device device) { return device->provider; };
  api.EpDevice_EpVendor = [](Device) { return "Kaon"; };
  api.EpDevice_EpMetadata = [](Device) { return &no_pairs; };
  api.EpDevice_EpOptions = [](Device device) { return &device->options; };
  api.EpDevice_Device = [](Device device) { return &device->hardware; };
  api.HardwareDevice_Type = [](Hardware hardware) { return hardware->type; };
  api.HardwareDevice_VendorId = [](Hardware hardware) { return hardware->vendor_id; };
  api.HardwareDevice_Vendor = [](Hardware hardware) { return hardware->vendor; };
  api.HardwareDevice_DeviceId = [](Hardware hardware) -> std::uint32_t { return hardware->index; };
  api.HardwareDevice_Metadata = [](Hardware) { return &no_pairs; };
  api.GetKeyValuePairs = [](const OrtKeyValuePairs* pairs, const char* const** keys,
                            const char* const** values, std::size_t* count) {
    *keys = pairs->keys.data();
    *values = pairs->values.data();
    *count = pairs->keys.size();
  };
  api.GetKeyValue = [](const OrtKeyValuePairs* pairs, const char* key) {
    const auto found = std::find(pairs->keys.begin(), pairs->keys.end(), std::string_view(key));
    return found != pairs->keys.end() ? pairs->values[found - pairs->keys.begin()] : nullptr;
  };
}

}  // namespace

OrtCUDAProviderOptionsV2 checked(const OrtCUDAProviderOptionsV2& cuda) {
  const auto is_it = [&](const OrtEpDevice& device) {
    return device.is_gpu() && device.hardware.index == cuda.device;
  };
  if (std::ranges::none_of(devices().list, is_it)) {
    fail(ErrorCode::Device, "there is no CUDA device ", cuda.device, ": the machine has ",
         devices().list.size() - 1);
  }
  return cuda;
}

void define_devices(OrtApi& api) {
  define(api.GetAvailableProviders, [](char**& names, int& count) {
    names = const_cast<char**>(devices().providers.data());
    count = static_cast<int>(devices().providers.size());
  });
  define_without_effect(api.ReleaseAvailableProviders);
  define(api.GetEpDevices, [](const OrtEnv&, const OrtEpDevice* const*& list, std::size_t& count) {
    list = devices().pointers.data();
    count = devices().pointers.size();
  });
  define(api.SessionOptionsAppendExecutionProvider_V2,
         [](OrtSessionOptions& options, OrtEnv*, const OrtEpDevice* const& first, std::size_t device_count,
            const char* const* keys, const char* const* values, std::size_t count) {
           if (device_count != 1) invalid_argument("a session takes one device, not ", device_count);
           if (!required(first)->is_gpu()) return;
           OrtCUDAProviderOptionsV2 cuda{first->hardware.index};
           update(cuda, keys, values, count);
           options.cuda = checked(cuda);
         });
  define_descriptions(api);
}

}  // namespace kaon::ort
