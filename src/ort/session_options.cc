#include "ort/session_options.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "kaon/profile_export.h"
#include "session/named_options.h"

kaon::SessionOptions OrtSessionOptions::for_engine(const OrtEnv& environment) const {
  kaon::SessionOptions engine;
  engine.threads = uses_shared_threads ? environment.threads : std::max(threads, 1);
  if (uses_shared_threads) engine.parallel_for = environment.parallel_for;
  engine.external_data_folder = entries.value_or("session.model_external_initializers_file_folder_path", "");
  engine.overridable_initializers = true;
  for (const auto& [key, value] : entries) {
    if (constexpr std::string_view kOurs = "kaon."; key.starts_with(kOurs))
      kaon::set_option(engine, key.substr(kOurs.size()), value);
  }
  if (cuda) engine.device = kaon::text("cuda:", cuda->device);
  engine.cpu_fallback = entries.value_or("session.disable_cpu_ep_fallback", "0") != "1";
  engine.profile = profile_prefix.has_value();
  engine.profile_spans = engine.profile ? kaon::kProfilingSpans : 0;

  const std::lock_guard lock(environment.mutex);
  kaon::ort::Log merged = log.function != nullptr ? log : environment.log;
  merged.level = log.level >= 0 ? log.level : environment.log.level;
  merged.id = log.id.empty() ? environment.log.id : log.id;
  merged.receive_from(engine);
  return engine;
}

namespace kaon::ort {
namespace {

using Options = OrtSessionOptions;

void define_entries(OrtApi& api) {
  define(api.AddSessionConfigEntry, [](Options& options, std::string_view key, std::string_view value) {
    options.entries.set(key, value);
  });
  define(api.HasSessionConfigEntry,
         [](const Options& options, std::string_view key, int& out) { out = options.entries.contains(key); });
  // Without a buffer it gives the size that one needs.
  define(api.GetSessionConfigEntry,
         [](const Options& options, std::string_view key, char* buffer, std::size_t& size) {
           const char* value = options.entries.lookup(key);
           if (value == nullptr) invalid_argument("the session options have no entry '", key, "'");
           const std::size_t room = std::exchange(size, std::strlen(value) + 1);
           if (buffer == nullptr) return;
           if (room < size)
             invalid_argument("entry '", key, "' needs a buffer of ", size, " bytes, not ", room);
           std::copy_n(value, size, buffer);
         });
}

void define_logging(OrtApi& api) {
  define(api.SetSessionLogId, [](Options& options, std::string_view id) { options.log.id = id; });
  define(api.SetSessionLogSeverityLevel, [](Options& options, int level) { options.log.level = level; });
  define(api.SetUserLoggingFunction, [](Options& options, OrtLoggingFunction function, void* parameter) {
    options.log.function = function;
    options.log.parameter = parameter;
  });
  define(api.EnableProfiling,
         [](Options& options, std::string_view prefix) { options.profile_prefix = prefix; });
  define(api.DisableProfiling, [](Options& options) { options.profile_prefix.reset(); });
  define(api.SetOptimizedModelFilePath,
         [](Options& options, std::string_view path) { options.wants_optimized_model = !path.empty(); });
}

}  // namespace

void define_session_options(OrtApi& api) {
  define(api.CreateSessionOptions, [](Options*& out) { out = new Options; });
  define(api.CloneSessionOptions, [](const Options& options, Options*& out) { out = new Options(options); });
  define(api.SetIntraOpNumThreads, [](Options& options, int threads) { options.threads = threads; });
  define(api.DisablePerSessionThreads, [](Options& options) { options.uses_shared_threads = true; });
  define(api.AddFreeDimensionOverrideByName, [](Options& options, std::string_view axis, std::int64_t size) {
    options.axis_sizes[std::string(axis)] = size;
  });
  define_entries(api);
  define_logging(api);
  define_without_effect(api.SetInterOpNumThreads, api.SetSessionExecutionMode,
                        api.SetSessionGraphOptimizationLevel, api.EnableMemPattern, api.DisableMemPattern,
                        api.EnableCpuMemArena, api.DisableCpuMemArena, api.SetSessionLogVerbosityLevel,
                        api.SetDeterministicCompute);
  define_release(api.ReleaseSessionOptions);
}

}  // namespace kaon::ort
