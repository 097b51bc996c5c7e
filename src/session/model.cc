#include "session/model.h"

#include <algorithm>
#include <cstdlib>

#include "base/fail.h"
#include "base/float_control.h"
#include "gpu/devices.h"
#include "gpu/executable.h"
#include "onnx/import.h"
#include "session/compile.h"

namespace kaon {
namespace {

constexpr int kMaxThreads = 1024;

cpu::Threads threads_of(const SessionOptions& options) {
  if (options.threads == 1 || options.parallel_for) return {options.threads, options.parallel_for};
  return {options.threads, [pool = std::make_shared<cpu::ThreadPool>(options.threads - 1)](
                               int count, const std::function<void(int)>& task) { pool->run(count, task); }};
}

Logger logger_of(const SessionOptions& options) {
  return [logger = options.logger, least = options.log_level](LogLevel level, std::string_view message) {
    if (logger && level >= least) logger(level, message);
  };
}

using GpuSettings = std::shared_ptr<const gpu::Settings>;

// Null without a device.
GpuSettings gpu_settings(std::shared_ptr<gpu::Device> device, const Model& model,
                         const SessionOptions& options) {
  using enum gpu::Settings::Halves;
  if (!device) return nullptr;
  return std::make_shared<const gpu::Settings>(
      gpu::Settings{.device = std::move(device),
                    .cache = gpu::KernelCache(options.kernel_cache),
                    .log = logger_of(options),
                    .isa = model.isa,
                    .threads = model.threads,
                    .halves = options.precision == "fp16"
                                  ? All
                                  : (model.lowest_precision == DataType::Float16 ? OfTheModel : None),
                    .fuse = options.rewrite,
                    .cpu_fallback = options.cpu_fallback});
}

// Notes the precision that was asked for, or warns that it is not to be had.
void settle_precision(Model& model, bool on_gpu, const SessionOptions& options) {
  if (options.precision == "fp32") return;
  if (on_gpu ? options.precision != "fp16" : !in_bfloat16(model.isa, options)) {
    logger_of(options)(LogLevel::Warning, text("this ", on_gpu ? "GPU" : "CPU", " has no ", options.precision,
                                               " products, so the model runs in fp32"));
  } else if (size_of(model.lowest_precision) > 1) {
    model.lowest_precision = on_gpu ? DataType::Float16 : DataType::BFloat16;
  }
}

Variants::Compile variant_compiler(std::vector<std::byte> bytes, onnx::ImportOptions import_options,
                                   const Model& model, SessionOptions options) {
  import_options.feeds_initializers = !model.overridable.empty();
  import_options.logger = nullptr;  // it has had the warnings
  import_options.data = onnx::keep_files(onnx::proto::parse_model(bytes), import_options.data);
  return [bytes = std::move(bytes), import_options = std::move(import_options), options = std::move(options),
          isa = model.isa, gpu = model.gpu, declared = model.outputs,
          profiler = model.profiler.get()](const onnx::Answers& answers) {
    const FloatControl float_control;
    onnx::ImportOptions own = import_options;
    own.evaluator = make_evaluator(isa, options.memory_limit);  // each has a budget
    onnx::ImportedModel imported = onnx::import_model(bytes, own, answers);
    for (std::size_t i = 0; i < declared.size(); ++i) {
      if (imported.outputs[i].type == declared[i].type) continue;
      invalid_model("output '", declared[i].name, "' is ", imported.outputs[i].type,
                    ", but the model declares ", declared[i].type);
    }
    return Variant{compile(std::move(imported.graph), isa, gpu.get(), options, profiler),
                   imported.is_question};
  };
}

std::vector<std::size_t> open_inputs(std::vector<std::size_t> unranked, const Model& model) {
  for (std::size_t i = 0; i < model.overridable.size(); ++i) unranked.push_back(model.inputs.size() + i);
  return unranked;
}

bool may_compile_again(const onnx::ImportedModel& model, std::size_t bytes, const SessionOptions& options) {
  constexpr std::size_t kCheapToKeep = 1 << 20;
  return model.is_question || (!model.overridable.empty() && (options.overridable_initializers ||
                                                              bytes + model.external_bytes <= kCheapToKeep));
}

// The file is closed, and its bytes are freed, before weights are packed.
template <class Source>
Model load(const Source& source, const onnx::DataSource& data, const SessionOptions& options) {
  const kernels::Isa isa = check_options(options);
  std::shared_ptr<gpu::Device> device = gpu::choose_device(options, logger_of(options));
  const FloatControl float_control;
  return report_exhaustion([&] {
    onnx::ImportOptions import_options{data, make_evaluator(isa, options.memory_limit), logger_of(options),
                                       options.custom_operators, options.tracer};
    import_options.random_series = std::make_shared<onnx::RandomSeries>();
    std::vector<std::byte> kept;
    onnx::ImportedModel imported = [&] {
      const onnx::ModelFile file(source);
      onnx::ImportOptions from_file = import_options;
      from_file.data.outlined = &file;
      onnx::ImportedModel first = onnx::import_model(file.outline(), from_file);
      if (may_compile_again(first, file.outline().size(), options)) kept = file.whole();
      return first;
    }();
    Model model{std::move(imported.inputs),
                std::move(imported.outputs),
                std::move(imported.metadata),
                imported.lowest_precision,
                isa,
                options.memory_limit};
    model.threads = threads_of(options);
    const GpuSettings& gpu = model.gpu = gpu_settings(std::move(device), model, options);
    if (gpu) model.placement.device = gpu->device->info;
    if (options.profile) model.profiler = std::make_unique<Profiler>(options.profile_spans);
    model.overridable = std::move(imported.overridable);
    // A variant's constants may be forgotten at any time, and their text with them.
    model.returns_made_text = (imported.makes_text || !kept.empty()) &&
                              std::ranges::count(model.outputs, DataType::String, &TensorInfo::type) > 0;
    if (!kept.empty()) {
      (imported.is_question ? model.variants : model.overriding) =
          std::make_unique<const Variants>(open_inputs(std::move(imported.unranked_inputs), model),
                                           variant_compiler(std::move(kept), import_options, model, options));
    }
    if (imported.is_question) {
      model.placement.waits = gpu ? 1 : 0;  // until a run shows how many
    } else {
      model.compiled = compile(std::move(imported.graph), isa, gpu.get(), options, model.profiler.get());
      if (gpu) model.placement = model.compiled.on_gpu->placement();
    }
    settle_precision(model, gpu != nullptr, options);
    logger_of(options)(LogLevel::Info, std::string("model loaded, with kernels for ")
                                           .append(gpu ? model.placement.device.id : name_of(isa)));
    return model;
  });
}

}  // namespace

kernels::Isa check_options(const SessionOptions& options) {
  if (options.threads < 1 || options.threads > kMaxThreads) {
    invalid_argument("threads is ", options.threads, ", expected from 1 to ", kMaxThreads);
  }
  const bool may_be_cpu = options.device == "cpu" || options.device == "auto",
             may_be_gpu = options.device != "cpu";
  if (options.precision != "fp32" && !(may_be_cpu && options.precision == "bf16") &&
      !(may_be_gpu && options.precision == "fp16")) {
    invalid_argument("unknown precision '", options.precision, "' for the device '", options.device,
                     "'; its precisions are: fp32", may_be_cpu ? ", bf16" : "", may_be_gpu ? ", fp16" : "");
  }
  const char* from_environment = std::getenv("KAON_ISA");  // NOLINT(concurrency-mt-unsafe)
  return kernels::choose_isa(options.isa.empty() && from_environment != nullptr ? from_environment
                                                                                : options.isa);
}

onnx::DataSource data_source_of(const std::filesystem::path& model, const SessionOptions& options) {
  if (!options.external_data_folder.empty()) return {options.external_data_folder};
  return {model.has_parent_path() ? model.parent_path() : ".", model};
}

Model load_model(const std::filesystem::path& path, const SessionOptions& options) {
  return load(path, data_source_of(path, options), options);
}

Model load_model(std::span<const std::byte> bytes, const SessionOptions& options) {
  return load(bytes, {options.external_data_folder}, options);
}

}  // namespace kaon
