#include "session/model.h"

#include <cstdlib>
#include <new>

#include "base/fail.h"
#include "base/file.h"
#include "base/float_control.h"
#include "onnx/import.h"
#include "session/compile.h"

namespace kaon {
namespace {

constexpr int kMaxThreads = 1024;

kernels::Isa check_options(const SessionOptions& options) {
  if (options.device != "cpu")
    invalid_argument("unknown device '", options.device, "'; the devices are: cpu");
  if (options.threads < 1 || options.threads > kMaxThreads) {
    invalid_argument("threads is ", options.threads, ", expected from 1 to ", kMaxThreads);
  }
  if (options.precision != "fp32" && options.precision != "bf16") {
    invalid_argument("unknown precision '", options.precision,
                     "' for the CPU; its precisions are: fp32, bf16");
  }
  const char* from_environment = std::getenv("KAON_ISA");  // NOLINT(concurrency-mt-unsafe)
  return kernels::choose_isa(options.isa.empty() && from_environment != nullptr ? from_environment
                                                                                : options.isa);
}

cpu::Threads threads_of(const SessionOptions& options) {
  if (options.threads == 1 || options.parallel_for) return {options.threads, options.parallel_for};
  return {options.threads, [pool = std::make_shared<cpu::ThreadPool>(options.threads - 1)](
                               int count, const std::function<void(int)>& task) { pool->run(count, task); }};
}

Logger logger_of(const SessionOptions& options) {
  return [&options](LogLevel level, std::string_view message) {
    if (options.logger && level >= options.log_level) options.logger(level, message);
  };
}

Variants::Compile variant_compiler(std::vector<std::byte> bytes, onnx::ImportOptions import_options,
                                   const Model& model, SessionOptions options) {
  import_options.logger = nullptr;  // it has had the warnings
  if (!import_options.data_folder.empty()) import_options.data_folder = absolute(import_options.data_folder);
  return [bytes = std::move(bytes), import_options = std::move(import_options), options = std::move(options),
          isa = model.isa, declared = model.outputs](const onnx::Answers& answers) {
    const FloatControl float_control;
    onnx::ImportedModel imported = onnx::import_model(bytes, import_options, answers);
    for (std::size_t i = 0; i < declared.size(); ++i) {
      if (imported.outputs[i].type == declared[i].type) continue;
      invalid_model("output '", declared[i].name, "' is ", imported.outputs[i].type,
                    ", but the model declares ", declared[i].type);
    }
    return Variant{compile(std::move(imported.graph), isa, options), imported.is_question};
  };
}

// What `read` returns is freed before weights are packed, so they are never held three times.
template <class Read>
Model load(const SessionOptions& options, const std::filesystem::path& folder, const Read& read) {
  const kernels::Isa isa = check_options(options);
  const FloatControl float_control;
  try {
    const onnx::ImportOptions import_options{folder, make_evaluator(isa), logger_of(options),
                                             options.custom_operators};
    std::vector<std::byte> kept;
    onnx::ImportedModel imported = [&] {
      const auto [memory, bytes] = read();
      onnx::ImportedModel first = onnx::import_model(bytes, import_options);
      if (first.is_question) kept.assign(bytes.begin(), bytes.end());
      return first;
    }();
    Model model{std::move(imported.inputs), std::move(imported.outputs), std::move(imported.metadata),
                imported.lowest_precision, isa};
    if (imported.is_question) {
      model.variants =
          std::make_unique<const Variants>(std::move(imported.unranked_inputs),
                                           variant_compiler(std::move(kept), import_options, model, options));
    } else {
      model.executable = compile(std::move(imported.graph), isa, options);
    }
    model.threads = threads_of(options);
    if (in_bfloat16(isa, options)) {
      if (size_of(model.lowest_precision) > 1) model.lowest_precision = DataType::BFloat16;
    } else if (options.precision == "bf16") {
      logger_of(options)(LogLevel::Warning, "this CPU has no bf16 products, so the model runs in fp32");
    }
    logger_of(options)(LogLevel::Info, text("model loaded, with kernels for ", name_of(isa)));
    return model;
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::OutOfMemory, "out of memory while loading the model");
  }
}

}  // namespace

Model load_model(const std::filesystem::path& path, const SessionOptions& options) {
  std::filesystem::path folder = options.external_data_folder;
  if (folder.empty()) folder = path.has_parent_path() ? path.parent_path() : ".";
  return load(options, folder, [&] { return read_file(path); });
}

Model load_model(std::span<const std::byte> bytes, const SessionOptions& options) {
  return load(options, options.external_data_folder, [&] { return FileContent{{}, bytes}; });
}

}  // namespace kaon
