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
  if (options.precision != "fp32")
    invalid_argument("unknown precision '", options.precision, "'; the precisions are: fp32");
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

// `import(evaluator)` frees the file's bytes before weights are packed, so they are never held three times.
template <class Import>
Model load(const SessionOptions& options, const Import& import) {
  const kernels::Isa isa = check_options(options);
  const FloatControl float_control;
  try {
    onnx::ImportedModel imported = import(make_evaluator(isa));
    Model model{std::move(imported.inputs),
                std::move(imported.outputs),
                std::move(imported.metadata),
                imported.lowest_precision,
                isa,
                compile(std::move(imported.graph), isa, options)};
    model.threads = threads_of(options);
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
  return load(options, [&](const graph::Evaluator& evaluator) {
    return onnx::import_model(read_file(path), folder, evaluator, logger_of(options));
  });
}

Model load_model(std::span<const std::byte> bytes, const SessionOptions& options) {
  return load(options, [&](const graph::Evaluator& evaluator) {
    return onnx::import_model(bytes, options.external_data_folder, evaluator, logger_of(options));
  });
}

}  // namespace kaon
