// The options that several commands share.
#pragma once

#include <CLI/CLI.hpp>
#include <cmath>

#include "commands/model.h"
#include "commands/passes.h"
#include "data/call_inputs.h"
#include "support/failure.h"
#include "support/text.h"

namespace kaon::cli {

// CLI11's own checks let NaN through, and its unsigned numbers wrap around.
template <class Number>
CLI::Validator at_least(Number least) {
  const auto complain = [least](const std::string& text) {
    const std::optional<Number> value = parse_number<Number>(text);
    if (value && std::isfinite(*value) && *value >= least) return std::string();
    return fmt::format("'{}' is not a {}number of {} or more", text,
                       std::is_integral_v<Number> ? "whole " : "", least);
  };
  return {complain, ""};
}

// An option that takes one value each time it is given.
inline CLI::Option* add_repeatable(CLI::App& app, const std::string& name, const std::string& form,
                                   std::vector<std::string>& values, const std::string& purpose) {
  return app.add_option(name, values, purpose)->option_text(form)->allow_extra_args(false);
}

inline void add_model_options(CLI::App& app, ModelOptions& options) {
  const std::string group = "ENGINE";
  SessionOptions& session = options.session;
  app.add_option("--device", session.device,
                 "Where to run: cpu, auto, cuda, vulkan, or one that kaon devices lists [cpu]")
      ->option_text("NAME")
      ->group(group);
  app.add_option("--threads", session.threads, "The most threads for one call [1]")
      ->option_text("N")
      ->check(at_least(1))
      ->group(group);
  app.add_option("--precision", session.precision,
                 "Multiply matrices in fp32, bf16 on a CPU, or fp16 on a GPU [fp32]")
      ->option_text("NAME")
      ->group(group);
  app.add_option("--isa", session.isa, "Use at most avx512, avx2, neon or scalar [KAON_ISA, or the best]")
      ->option_text("NAME")
      ->group(group);
  app.add_option("--memory-limit", session.memory_limit,
                 "The most scratch memory for a call, as in 2GiB [64GiB]")
      ->option_text("SIZE")
      ->transform(CLI::AsSizeValue(true))
      ->group(group);
  app.add_flag_callback(
         "--no-rewrite", [&session] { session.rewrite = false; }, "Run the graph without optimising it")
      ->group(group);
  app.add_flag_callback(
         "--no-cpu-fallback", [&session] { session.cpu_fallback = false; },
         "Refuse a model of which a GPU would leave any part to the CPU")
      ->group(group);
  app.add_flag("-v,--verbose", options.verbose, "Show the library's messages")->group(group);
}

inline void add_cases(CLI::App& app, std::vector<std::filesystem::path>& cases) {
  app.add_option("CASE", cases, "A folder with model.onnx and test_data_set_0/, or a folder of such folders")
      ->type_name("")
      ->required();
}

inline void add_random_inputs(CLI::App& app, InputOptions& options) {
  const std::string group = "RANDOM INPUTS";
  RandomOptions& values = options.values;
  app.add_flag("--random", options.random, "Draw the inputs that no file gives")->group(group);
  add_repeatable(app, "--size", "AXIS=N", values.sizes, "The size of a named axis [1]")->group(group);
  add_repeatable(app, "--shape", "INPUT=2,3", values.shapes, "The whole shape of an input")->group(group);
  add_repeatable(app, "--range", "INPUT=LOW:HIGH", values.ranges,
                 "Its values, HIGH excluded, or one value [-1:1 for floats, 0:2 for integers]")
      ->group(group);
  app.add_option("--seed", values.seed, "The seed [0]")
      ->option_text("N")
      ->check(at_least(std::uint64_t{0}))
      ->group(group);
}

inline void add_inputs(CLI::App& app, InputOptions& options) {
  app.add_option("INPUT", options.files, "NAME=FILE, a .npy, .npz or .pb file, or a test case's data folder")
      ->type_name("");
  add_random_inputs(app, options);
}

inline void add_duration(CLI::App& app, Duration& options) {
  CLI::Option* seconds = app.add_option("--seconds", options.seconds, "How long to time each case [1]");
  seconds->option_text("X")->check(at_least(0.0));
  app.add_option("--passes", options.passes, "Time this many passes instead")
      ->option_text("N")
      ->check(at_least(std::size_t{1}))
      ->excludes(seconds);
}

inline void add_target(CLI::App& app, std::filesystem::path& target) {
  app.add_option("MODEL", target, "An .onnx file, or a test case's folder")->type_name("")->required();
}

}  // namespace kaon::cli
