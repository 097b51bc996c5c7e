#include "ort/run_options.h"

namespace kaon::ort {

void define_run_options(OrtApi& api) {
  using Options = OrtRunOptions;
  define(api.CreateRunOptions, [](Options*& out) { out = new Options; });
  define(api.RunOptionsSetRunLogVerbosityLevel,
         [](Options& options, int level) { options.verbosity = level; });
  define(api.RunOptionsGetRunLogVerbosityLevel,
         [](const Options& options, int& out) { out = options.verbosity; });
  define(api.RunOptionsSetRunLogSeverityLevel, [](Options& options, int level) { options.severity = level; });
  define(api.RunOptionsGetRunLogSeverityLevel,
         [](const Options& options, int& out) { out = options.severity; });
  define(api.RunOptionsSetRunTag, [](Options& options, const char* tag) {
    if (tag != nullptr) options.tag = tag;
  });
  define(api.RunOptionsGetRunTag,
         [](const Options& options, const char*& out) { out = options.tag.c_str(); });
  define(api.AddRunConfigEntry, [](Options& options, std::string_view key, std::string_view value) {
    options.entries.set(key, value);
  });
  api.GetRunConfigEntry = [](const Options* options, const char* key) noexcept {
    return options->entries.lookup(key);
  };
  define(api.RunOptionsSetTerminate, [](Options& options) { options.terminated = true; });
  define(api.RunOptionsUnsetTerminate, [](Options& options) { options.terminated = false; });
  define_release(api.ReleaseRunOptions);
}

}  // namespace kaon::ort
