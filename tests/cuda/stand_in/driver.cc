// NVIDIA's header gives these functions their versioned names, and the structs their layout.
#pragma GCC visibility push(default)
#include <cuda.h>
// Drivers before 12.8 have this one only under its first name.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float*, CUevent, CUevent);  // NOLINT(readability-*)
#pragma GCC visibility pop

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "host_kernel.h"
#include "stand_in.h"
#include "threads.h"

// NOLINTBEGIN(readability-identifier-naming, performance-no-int-to-ptr)
struct CUctx_st {
  int architecture;
  int multiprocessors;
  bool is_faulty = false;
};
struct CUfunc_st {
  std::string source;  // empty for real GPU code, which is not run
  std::string name{};
  std::optional<kaon::stand_in::HostKernel> compiled{};
};
struct CUgraphNode_st {
  std::size_t position;
  const kaon::stand_in::HostKernel* kernel;  // may be null
  unsigned groups;
  std::vector<char> parameters;
  float* event = nullptr;  // if it is no kernel, but records the time
};
struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;
};
struct CUgraphExec_st : CUgraph_st {};

namespace {

using kaon::stand_in::require;

std::array<CUctx_st, 5> devices{{{90, 132}, {80, 132}, {75, 132}, {90, 2}, {90, 2, true}}};
thread_local std::vector<CUcontext> contexts;
std::mutex mutex;
std::vector<std::string> calls;
std::vector<void*> launches;
std::deque<CUfunc_st> functions;
std::map<std::string, int> failures;
std::map<CUdeviceptr, std::size_t, std::greater<>> allocations;

// Records a call and carries it out, unless it is to fail.
template <class Action>
CUresult serve(const char* name, bool needs_context, const Action& action) {
  const std::lock_guard lock(mutex);
  calls.emplace_back(name);
  if (auto failure = failures.extract(name)) return static_cast<CUresult>(failure.mapped());
  if (needs_context && contexts.empty()) return CUDA_ERROR_INVALID_CONTEXT;
  action();
  return CUDA_SUCCESS;
}
#define SERVE(...)                                      \
  {                                                     \
    return serve(__func__, true, [&] { __VA_ARGS__; }); \
  }
#define SERVE_ANYWHERE(...)                              \
  {                                                      \
    return serve(__func__, false, [&] { __VA_ARGS__; }); \
  }

// Device memory starts as NaN. The host's starts as zeros, so kernels that are not run agree with each other.
CUdeviceptr allocate(std::size_t bytes, int filling = 0xff) {
  require(bytes > 0, "an empty allocation");
  void* memory = std::memset(std::aligned_alloc(256, (bytes + 255) / 256 * 256), filling, bytes);
  return allocations.emplace(reinterpret_cast<CUdeviceptr>(memory), bytes).first->first;
}

void release(CUdeviceptr address) {
  require(allocations.erase(address) == 1, "freeing what is not allocated");
  std::free(reinterpret_cast<void*>(address));
}

// A module is its one function.
CUmodule load_module(const char* image) {
  const bool is_real = std::strncmp(image, "\177ELF", 4) == 0;
  return reinterpret_cast<CUmodule>(&functions.emplace_back(is_real ? "" : image));
}

CUgraphNode_st node_of(std::size_t position, const CUDA_KERNEL_NODE_PARAMS& given) {
  require(given.gridDimX > 0 && given.gridDimY * given.gridDimZ * given.blockDimY * given.blockDimZ == 1,
          "a bad grid");
  require(given.extra == nullptr && given.kern == nullptr && given.ctx == nullptr, "a node has stray fields");
  CUfunc_st& function = *given.func;
  if (function.source.empty()) return {position};
  if (!function.compiled)
    function.compiled = kaon::stand_in::compile_for_host(function.source, function.name);
  const kaon::stand_in::HostKernel& kernel = *function.compiled;
  require(given.blockDimX == kernel.threads, "a block differs from its launch bounds");
  const char* bytes = static_cast<const char*>(given.kernelParams[0]);
  return {position, &kernel, given.gridDimX, {bytes, bytes + kernel.parameter_bytes}};
}

void add_node(CUgraphNode* made, CUgraph graph, const std::vector<CUgraphNode>& after, CUgraphNode_st node) {
  require(graph->nodes.empty() || after == std::vector{&graph->nodes.back()},
          "a node does not follow the one before it");
  *made = &graph->nodes.emplace_back(std::move(node));
}

// By its clock, each kernel takes a microsecond.
void run(const CUgraph_st& graph) {
  float milliseconds = 0;
  for (const CUgraphNode_st& node : graph.nodes) {
    if (node.event != nullptr) *node.event = milliseconds;
    if (node.event == nullptr) milliseconds += 1e-3F;
    if (node.kernel != nullptr)
      stand_in_run(node.kernel->entry, node.parameters.data(), node.groups, node.kernel->threads);
  }
}

int attribute_of(const CUctx_st& device, CUdevice_attribute attribute) {
  if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) return device.architecture / 10;
  if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) return device.architecture % 10;
  require(attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, "an unknown attribute");
  return device.multiprocessors;
}

}  // namespace

CUresult cuCtxPushCurrent(CUcontext context) {
  contexts.push_back(context);
  return CUDA_SUCCESS;
}
CUresult cuCtxPopCurrent(CUcontext* context) {
  *context = contexts.back();
  contexts.pop_back();
  return CUDA_SUCCESS;
}

// clang-format off
CUresult cuGetErrorString(CUresult, const char** text) SERVE_ANYWHERE(*text = "the stand-in was told to fail")
CUresult cuInit(unsigned) SERVE_ANYWHERE()
// NVRTC asks for this whenever it finds a driver.
CUresult cuGetExportTable(const void**, const CUuuid*) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuDriverGetVersion(int* version) SERVE_ANYWHERE(*version = 13000)
CUresult cuDeviceGetCount(int* count) SERVE_ANYWHERE(*count = static_cast<int>(devices.size()))
CUresult cuDeviceGet(CUdevice* device, int index) SERVE_ANYWHERE(*device = index)
CUresult cuDeviceGetName(char* name, int size, CUdevice) SERVE_ANYWHERE(std::snprintf(name, size, "Stand-in"))
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) SERVE_ANYWHERE(*bytes = 1 << 30)
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device)
    SERVE_ANYWHERE(*value = attribute_of(devices.at(device), which))
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) SERVE_ANYWHERE(*context = &devices.at(device))
CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) SERVE(*address = allocate(bytes))
CUresult cuMemFree(CUdeviceptr address) SERVE(release(address))
CUresult cuMemHostAlloc(void** memory, size_t bytes, unsigned flags)
    SERVE(require(flags == CU_MEMHOSTALLOC_DEVICEMAP, "unmapped memory"); *memory = reinterpret_cast<void*>(allocate(bytes, 0)))
CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* memory, unsigned)
    SERVE(*address = reinterpret_cast<CUdeviceptr>(memory))
CUresult cuMemFreeHost(void* memory) SERVE(release(reinterpret_cast<CUdeviceptr>(memory)))
CUresult cuModuleLoadData(CUmodule* module, const void* image) SERVE(*module = load_module(static_cast<const char*>(image)))
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name)
    SERVE(*function = reinterpret_cast<CUfunction>(module); (*function)->name = name)
CUresult cuStreamCreate(CUstream* stream, unsigned flags)
    SERVE(require(flags == CU_STREAM_NON_BLOCKING, "a blocking stream"); *stream = reinterpret_cast<CUstream>(allocate(1)))
CUresult cuStreamSynchronize(CUstream) SERVE()
CUresult cuStreamDestroy(CUstream stream) SERVE(release(reinterpret_cast<CUdeviceptr>(stream)))
CUresult cuEventCreate(CUevent* event, unsigned) SERVE(*event = reinterpret_cast<CUevent>(allocate(sizeof(float))))
CUresult cuEventRecord(CUevent, CUstream) SERVE()
CUresult cuEventSynchronize(CUevent) SERVE()
CUresult cuEventDestroy(CUevent event) SERVE(release(reinterpret_cast<CUdeviceptr>(event)))
CUresult cuGraphCreate(CUgraph* graph, unsigned) SERVE(*graph = new CUgraph_st)
CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS* given) SERVE(add_node(node, graph, {after, after + count}, node_of(graph->nodes.size(), *given)))
CUresult cuGraphAddEventRecordNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count, CUevent event)
    SERVE(add_node(node, graph, {after, after + count}, {graph->nodes.size(), nullptr, 0, {}, reinterpret_cast<float*>(event)}))
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end)
    SERVE(*milliseconds = *reinterpret_cast<float*>(end) - *reinterpret_cast<float*>(start))
CUresult cuGraphInstantiateWithFlags(CUgraphExec* made, CUgraph graph, unsigned long long)
    SERVE(*made = new CUgraphExec_st{*graph})
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec graph, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* given)
    SERVE(graph->nodes.at(node->position) = node_of(node->position, *given))
CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) SERVE(launches.push_back(stream); run(*graph))
CUresult cuGraphExecDestroy(CUgraphExec graph) SERVE(delete graph)
CUresult cuGraphDestroy(CUgraph graph) SERVE(delete graph)
    // clang-format on
    // NOLINTEND(readability-identifier-naming, performance-no-int-to-ptr)

    void stand_in_check(unsigned long address, unsigned bytes) {
  const auto block = allocations.lower_bound(address);
  require(address % bytes == 0, "a kernel uses a misaligned address");
  require(block != allocations.end() && address + bytes <= block->first + block->second,
          "a kernel leaves its memory");
}

bool stand_in_is_faulty() { return contexts.back()->is_faulty; }

namespace kaon::stand_in {

std::vector<std::string> take_calls() {
  const std::lock_guard lock(mutex);
  return std::exchange(calls, {});
}

std::vector<void*> take_launches() { return std::exchange(launches, {}); }
void fail_next(const std::string& function, int error) { failures[function] = error; }
std::size_t live_allocations() { return allocations.size(); }
std::size_t pushed_contexts() { return contexts.size(); }

}  // namespace kaon::stand_in
