#include "ort/environment.h"

#include <algorithm>
#include <cstdio>

#include "cpu/thread_pool.h"

struct OrtThreadingOptions {
  int threads = 0;
};

// Kaon plans its memory and holds packed weights once, so these have nothing to say.
struct OrtArenaCfg {};
struct OrtPrepackedWeightsContainer {};

OrtAllocator* OrtEnv::allocator_for(const OrtMemoryInfo& memory) const {
  const std::lock_guard lock(mutex);
  const auto found = std::ranges::find_if(allocators, [&](const OrtAllocator* allocator) {
    const OrtMemoryInfo& served = *allocator->Info(allocator);
    return served.name == memory.name && served.id == memory.id;
  });
  return found != allocators.end() ? *found : nullptr;
}

namespace kaon::ort {
namespace {

static_assert(static_cast<int>(LogLevel::Debug) == ORT_LOGGING_LEVEL_VERBOSE &&
              static_cast<int>(LogLevel::Info) == ORT_LOGGING_LEVEL_INFO &&
              static_cast<int>(LogLevel::Warning) == ORT_LOGGING_LEVEL_WARNING);

OrtEnv* make_environment(OrtLoggingFunction function, void* parameter, int level, const char* id,
                         const OrtThreadingOptions* threading) {
  auto environment = std::make_unique<OrtEnv>();
  environment->log = {function, parameter, level, id != nullptr ? id : ""};
  if (threading != nullptr && threading->threads > 1) {
    environment->threads = threading->threads;
    environment->parallel_for =
        std::bind_front(&cpu::ThreadPool::run, std::make_shared<cpu::ThreadPool>(threading->threads - 1));
  }
  return environment.release();
}

void define_creation(OrtApi& api) {
  using Level = OrtLoggingLevel;
  using Threading = const OrtThreadingOptions&;
  define(api.CreateEnv, [](Level level, const char* id, OrtEnv*& out) {
    out = make_environment(nullptr, nullptr, level, id, nullptr);
  });
  define(api.CreateEnvWithCustomLogger,
         [](OrtLoggingFunction function, void* parameter, Level level, const char* id, OrtEnv*& out) {
           out = make_environment(function, parameter, level, id, nullptr);
         });
  define(api.CreateEnvWithGlobalThreadPools,
         [](Level level, const char* id, Threading threading, OrtEnv*& out) {
           out = make_environment(nullptr, nullptr, level, id, &threading);
         });
  define(api.CreateEnvWithCustomLoggerAndGlobalThreadPools,
         [](OrtLoggingFunction function, void* parameter, Level level, const char* id, Threading threading,
            OrtEnv*& out) { out = make_environment(function, parameter, level, id, &threading); });
  define(api.CreateEnvWithOptions, [](const OrtEnvCreationOptions& options, OrtEnv*& out) {
    out = make_environment(options.custom_logging_function, options.custom_logging_param,
                           options.logging_severity_level, options.log_id, options.threading_options);
  });
}

void define_threading(OrtApi& api) {
  define(api.CreateThreadingOptions, [](OrtThreadingOptions*& out) { out = new OrtThreadingOptions; });
  define(api.SetGlobalIntraOpNumThreads,
         [](OrtThreadingOptions& options, int threads) { options.threads = threads; });
  define_without_effect(api.SetGlobalInterOpNumThreads, api.SetGlobalSpinControl,
                        api.SetGlobalDenormalAsZero);
}

void define_shared_memory(OrtApi& api) {
  define(api.RegisterAllocator, [](OrtEnv& environment, OrtAllocator& allocator) {
    const std::lock_guard lock(environment.mutex);
    std::erase(environment.allocators, environment.allocator_for(*required(allocator.Info(&allocator))));
    environment.allocators.push_back(&allocator);
  });
  define(api.UnregisterAllocator, [](OrtEnv& environment, const OrtMemoryInfo& memory) {
    const std::lock_guard lock(environment.mutex);
    std::erase(environment.allocators, environment.allocator_for(memory));
  });
  define(api.GetSharedAllocator, [](OrtEnv& environment, const OrtMemoryInfo& memory, OrtAllocator*& out) {
    out = environment.allocator_for(memory);
  });
  define(api.CreateArenaCfg, [](std::size_t, int, int, int, OrtArenaCfg*& out) { out = new OrtArenaCfg; });
  define(api.CreateArenaCfgV2, [](const char* const*, const std::size_t*, std::size_t, OrtArenaCfg*& out) {
    out = new OrtArenaCfg;
  });
  define(api.CreatePrepackedWeightsContainer,
         [](OrtPrepackedWeightsContainer*& out) { out = new OrtPrepackedWeightsContainer; });
  define_without_effect(api.CreateAndRegisterAllocator, api.CreateAndRegisterAllocatorV2);
}

}  // namespace

void Log::receive_from(SessionOptions& options) const {
  options.log_level = static_cast<LogLevel>(std::clamp<int>(level, 0, ORT_LOGGING_LEVEL_WARNING));
  options.logger = [log = *this](LogLevel engine_level, std::string_view view) {
    const auto severity = static_cast<OrtLoggingLevel>(engine_level);
    if (severity < log.level) return;
    const std::string message(view);
    if (log.function != nullptr) {
      log.function(log.parameter, severity, "kaon", log.id.c_str(), "", message.c_str());
    } else {
      std::fprintf(stderr, "[%c:kaon:%s] %s\n", "VIW"[severity], log.id.c_str(), message.c_str());
    }
  };
}

void define_environment(OrtApi& api) {
  define_creation(api);
  define_threading(api);
  define_shared_memory(api);
  define(api.UpdateEnvWithCustomLogLevel, [](OrtEnv& environment, OrtLoggingLevel level) {
    const std::lock_guard lock(environment.mutex);
    environment.log.level = level;
  });
  define_without_effect(api.EnableTelemetryEvents, api.DisableTelemetryEvents, api.SetLanguageProjection);
  define_release(api.ReleaseEnv, api.ReleaseThreadingOptions, api.ReleaseArenaCfg,
                 api.ReleasePrepackedWeightsContainer);
}

}  // namespace kaon::ort
