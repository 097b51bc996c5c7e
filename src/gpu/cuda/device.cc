// Kaon works in a device's primary context, which is where the runtime's streams and allocations are.
#include <array>

#include "gpu/cuda/api.h"
#include "gpu/cuda/compiler.h"
#include "gpu/cuda/stream.h"
#include "gpu/driver.h"

namespace kaon::gpu {
namespace cuda {
namespace {

constexpr int kFirstWithMatrixUnits = 75;

const Api& api() { return Api::get(); }

class Properties {
 public:
  explicit Properties(int index) : index_(index) { api().device(&handle_, index); }

  int handle() const { return handle_; }
  int multiprocessors() const { return attribute(16); }
  int architecture() const { return 10 * attribute(75) + attribute(76); }

  DeviceInfo info() const {
    std::array<char, 256> name{};
    api().device_name(name.data(), static_cast<int>(name.size()) - 1, handle_);
    std::size_t bytes = 0;
    api().device_memory(&bytes, handle_);
    return {text("cuda:", index_), name.data(), true, architecture() >= kFirstWithMatrixUnits, bytes};
  }

 private:
  int attribute(int number) const {
    int value = 0;
    api().device_attribute(&value, number, handle_);
    return value;
  }

  int index_;
  int handle_ = 0;
};

int driver_major() {
  int version = 0;
  api().driver_version(&version);
  return version / 1000;
}

class CudaMemory final : public Memory {
 public:
  CudaMemory(Handle context, std::size_t size, Device::Place place) : context_(context) {
    constexpr unsigned kMapped = 2;
    const InContext scope(context_);
    bytes = size;
    if (place == Device::Place::Device) {
      api().allocate(&address, size);
      return;
    }
    void* pinned = nullptr;
    api().allocate_host(&pinned, size, kMapped);
    pinned_.reset(pinned);
    host = static_cast<std::byte*>(pinned);
    api().address_of_host(&address, pinned, 0);
  }

  ~CudaMemory() override {
    const InContext scope(context_);
    if (!pinned_) api().free.unchecked(address);
    pinned_.reset();
  }

 private:
  Handle context_;
  std::unique_ptr<void, int (*)(void*)> pinned_{nullptr, api().free_host.unchecked};
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(const Properties& properties) : compiler_(driver_major(), properties.architecture()) {
    info = properties.info();
    traits = {.units = properties.multiprocessors(), .shared_bytes = 48 << 10, .float64 = true};
    if (info.has_matrix_units) traits.matrix_units = {.fragment = 16, .lanes = 32, .has_known_layout = true};
    api().retain_primary_context(&context_, properties.handle());
  }

  std::unique_ptr<Memory> allocate(std::size_t bytes, Place place) override {
    return std::make_unique<CudaMemory>(context_, bytes, place);
  }
  std::unique_ptr<Stream> open_stream(std::optional<void*> given) override {
    return make_stream(context_, given);
  }

  std::string translate(const KernelText& text) const override { return Compiler::translate(text); }
  std::string compiler() const override { return compiler_.identity(); }
  std::string compile(const std::string& source, std::string& remarks) const override {
    return compiler_.compile(source, remarks);
  }

  // The module lives as long as the context.
  std::shared_ptr<void> load(const Kernel& kernel, const std::string& binary) override {
    const InContext scope(context_);
    Handle module = nullptr, function = nullptr;
    api().load_module(&module, binary.data());
    api().find_function(&function, module, text("kaon_", kernel.name).c_str());
    return {function, [](Handle) {}};
  }

 private:
  Compiler compiler_;
  Handle context_ = nullptr;
};

}  // namespace
}  // namespace cuda

void list_cuda_devices(DeviceList& list) {
  cuda::api().init(0);
  int count = 0;
  cuda::api().device_count(&count);
  for (int index = 0; index < count; ++index) list.gpus.push_back(cuda::Properties(index).info());
}

std::shared_ptr<Device> open_cuda_device(int index) {
  return std::make_shared<cuda::CudaDevice>(cuda::Properties(index));
}

}  // namespace kaon::gpu
