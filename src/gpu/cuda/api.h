// The part of the CUDA 12 driver's interface that Kaon calls, so that it builds without CUDA. The tests'
// stand-in for the driver is compiled against NVIDIA's own header.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "gpu/library.h"

namespace kaon::gpu::cuda {

using Handle = void*;

struct KernelNode {
  Handle function;
  unsigned grid[3];
  unsigned block[3];
  unsigned shared_bytes;
  void** parameters;
  void** extra = nullptr;
  Handle kernel = nullptr;
  Handle context = nullptr;
};

class Api {
 public:
  // A driver function. Calling it throws if it fails; `unchecked` is for destructors.
  template <class... Parameters>
  struct Function {
    Function(const Library& library, const char* symbol)
        : unchecked(library.find<int(Parameters...)>(symbol)), name(symbol) {}
    void operator()(Parameters... parameters) const {
      if (const int result = unchecked(parameters...); result != 0) report(name, result);
    }

    int (*unchecked)(Parameters...);
    const char* name;
  };

  static const Api& get() {
    static const Api api;
    return api;
  }

  Library library{{"libcuda.so.1"}, "NVIDIA's driver"};
  Function<int, const char**> error_string{library, "cuGetErrorString"};
  Function<unsigned> init{library, "cuInit"};
  Function<int*> driver_version{library, "cuDriverGetVersion"};
  Function<int*> device_count{library, "cuDeviceGetCount"};
  Function<int*, int> device{library, "cuDeviceGet"};
  Function<char*, int, int> device_name{library, "cuDeviceGetName"};
  Function<int*, int, int> device_attribute{library, "cuDeviceGetAttribute"};
  Function<std::size_t*, int> device_memory{library, "cuDeviceTotalMem_v2"};
  Function<Handle*, int> retain_primary_context{library, "cuDevicePrimaryCtxRetain"};
  Function<Handle> push_context{library, "cuCtxPushCurrent_v2"};
  Function<Handle*> pop_context{library, "cuCtxPopCurrent_v2"};
  Function<std::uint64_t*, std::size_t> allocate{library, "cuMemAlloc_v2"};
  Function<std::uint64_t> free{library, "cuMemFree_v2"};
  Function<void**, std::size_t, unsigned> allocate_host{library, "cuMemHostAlloc"};
  Function<std::uint64_t*, void*, unsigned> address_of_host{library, "cuMemHostGetDevicePointer_v2"};
  Function<void*> free_host{library, "cuMemFreeHost"};
  Function<Handle*, const void*> load_module{library, "cuModuleLoadData"};
  Function<Handle*, Handle, const char*> find_function{library, "cuModuleGetFunction"};
  Function<Handle*, unsigned> create_stream{library, "cuStreamCreate"};
  Function<Handle> wait_for_stream{library, "cuStreamSynchronize"};
  Function<Handle> destroy_stream{library, "cuStreamDestroy_v2"};
  Function<Handle*, unsigned> create_event{library, "cuEventCreate"};
  Function<Handle, Handle> record_event{library, "cuEventRecord"};
  Function<Handle> wait_for_event{library, "cuEventSynchronize"};
  Function<Handle> destroy_event{library, "cuEventDestroy_v2"};
  Function<Handle*, unsigned> create_graph{library, "cuGraphCreate"};
  Function<Handle*, Handle, const Handle*, std::size_t, const KernelNode*> add_node{
      library, "cuGraphAddKernelNode_v2"};
  Function<Handle*, Handle, unsigned long long> instantiate{library, "cuGraphInstantiateWithFlags"};
  Function<Handle, Handle, const KernelNode*> update_node{library, "cuGraphExecKernelNodeSetParams_v2"};
  Function<Handle, Handle> launch_graph{library, "cuGraphLaunch"};
  Function<Handle> destroy_instance{library, "cuGraphExecDestroy"};
  Function<Handle> destroy_graph{library, "cuGraphDestroy"};

 private:
  [[noreturn]] static void report(const char* function, int result) {
    constexpr int kOutOfMemory = 2;
    if (result == kOutOfMemory) fail(ErrorCode::OutOfMemory, "the GPU is out of memory (", function, ")");
    const char* reason = nullptr;
    get().error_string.unchecked(result, &reason);
    fail(ErrorCode::Device, function, " failed: ", reason != nullptr ? reason : text("error ", result));
  }
};

// Makes a context current for a scope, and leaves the host's as it was.
class InContext {
 public:
  explicit InContext(Handle context) : entered_(Api::get().push_context.unchecked(context) == 0) {}
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext() {
    Handle left = nullptr;
    if (entered_) Api::get().pop_context.unchecked(&left);
  }

 private:
  bool entered_;
};

}  // namespace kaon::gpu::cuda
