// Each command's own options, and its help.
#pragma once

#include <functional>
#include <memory>

#include "commands/bench.h"
#include "commands/check.h"
#include "commands/config.h"
#include "commands/devices.h"
#include "commands/generate.h"
#include "commands/inspect.h"
#include "commands/profile.h"
#include "commands/run.h"
#include "commands/trace.h"
#include "syntax/options.h"

namespace kaon::cli {

// The command that was chosen, with its options.
using Action = std::function<ExitCode(Console&)>;

template <class Options>
struct Command {
  CLI::App& app;
  Options& options;
};

template <class Options>
Command<Options> add_command(CLI::App& parent, const std::string& name, const std::string& purpose,
                             ExitCode (*function)(const Options&, Console&), Action& action) {
  const auto options = std::make_shared<Options>();
  CLI::App* app = parent.add_subcommand(name, purpose);
  app->callback([=, &action] { action = [=](Console& console) { return function(*options, console); }; });
  return {*app, *options};
}

inline void add_run(CLI::App& parent, Action& action) {
  const auto [app, options] =
      add_command(parent, "run", "Run a model once, on files or random values", run, action);
  app.add_option("MODEL", options.model, "The .onnx file")->type_name("")->required();
  add_inputs(app, options.inputs);
  add_repeatable(app, "-o,--output", "PATH", options.outputs,
                 "Write the outputs to a .npz, .npy or .pb file or to a folder; NAME=FILE writes one");
  app.add_option("--format", options.folder_format, "The format of the files in an output folder [npy]")
      ->option_text("npy|pb")
      ->check(CLI::IsMember({"npy", "pb"}));
  add_model_options(app, options.common);
  app.footer(R"(EXAMPLES:
  kaon run model.onnx event.npz -o scores.npz
  kaon run model.onnx points=p.npy mask=m.npy -o results/
  kaon run model.onnx --size particles=5120 --range mask=1)");
}

inline void add_check(CLI::App& parent, Action& action) {
  const auto [app, options] =
      add_command(parent, "check", "Compare outputs with those in ONNX test cases", check, action);
  add_cases(app, options.cases);
  app.add_option("--tolerance", options.tolerance,
                 "The largest error allowed [1e-4; 16-bit floats 1e-2; int8 3e-2]")
      ->option_text("X")
      ->check(at_least(0.0));
  app.add_flag("--any-order", options.any_order, "Let the outputs' rows come in any order");
  add_model_options(app, options.common);
  app.footer(R"(The error is rms(ours - expected) / max(rms(expected), 0.01).
Types, shapes, integers, NaNs and infinities must match exactly.

EXAMPLES:
  kaon check cases/
  kaon check cases/tagger --isa avx2 --tolerance 1e-5)");
}

inline void add_bench(CLI::App& parent, Action& action) {
  const auto [app, options] = add_command(parent, "bench", "Time models on ONNX test cases", bench, action);
  add_cases(app, options.cases);
  add_duration(app, options.duration);
  app.add_flag("--json", options.json, "Print JSON instead of a table");
  app.add_flag("--resident", options.resident, "Keep the inputs and outputs in the GPU's memory");
  add_model_options(app, options.common);
  app.footer(R"(A pass calls the model on each data set of a case. The median pass is reported.

EXAMPLES:
  kaon bench cases/
  taskset -c 0 kaon bench cases/tagger --seconds 5 --json)");
}

inline void add_profile(CLI::App& parent, Action& action) {
  const auto [app, options] =
      add_command(parent, "profile", "Show where a model's time goes", profile, action);
  add_target(app, options.target);
  add_inputs(app, options.inputs);
  add_duration(app, options.duration);
  app.add_flag("--all", options.all, "List every step, and not only the slowest");
  app.add_flag("--json", options.json, "Print JSON instead of a table");
  app.add_option("--trace", options.trace, "Write a timeline for Perfetto")->option_text("FILE");
  app.add_option("--html", options.html, "Write a page with the steps, a roofline plot and the memory plan")
      ->option_text("FILE");
  add_model_options(app, options.common);
  app.footer(R"(EXAMPLES:
  kaon profile cases/tagger --html tagger.html
  kaon profile model.onnx --size particles=5120 --range mask=1)");
}

inline void add_inspect(CLI::App& parent, Action& action) {
  const auto [app, options] =
      add_command(parent, "inspect", "Show what a model holds, and what becomes of it", inspect, action);
  add_target(app, options.target);
  add_repeatable(app, "--size", "AXIS=N", options.sizes, "Count the costs with this size for a named axis");
  add_repeatable(app, "--shape", "INPUT=2,3", options.shapes, "Count the costs with this shape for an input");
  app.add_flag("--all", options.all, "List every fused step");
  app.add_flag_callback(
      "--no-run", [&runs = options.runs] { runs = false; },
      "On a GPU, do not run the model to count the bytes copied");
  CLI::Option* json = app.add_flag("--json", options.json, "Print JSON instead of a report");
  CLI::Option* graph = app.add_option("--graph", options.graph, "Print the graph as text instead");
  graph->option_text("STAGE")->excludes(json);
  app.add_option("--dot", options.dot, "Print the graph for Graphviz instead")
      ->option_text("STAGE")
      ->excludes(json, graph);
  add_model_options(app, options.common);
  app.footer(R"(A stage is onnx, imported, rewritten or plan, or the name of a pass for the graph after it.

EXAMPLES:
  kaon inspect model.onnx --size particles=100
  kaon inspect model.onnx --dot plan | dot -Tsvg -o plan.svg)");
}

inline void add_trace(CLI::App& parent, Action& action) {
  const auto [app, options] =
      add_command(parent, "trace", "Show what each node computes, or where two runs part", trace, action);
  add_target(app, options.target);
  add_inputs(app, options.inputs);
  CLI::Option* against =
      add_repeatable(app, "--against", "CHANGE", options.against,
                     "Compare with a run that has device=NAME, precision=NAME, isa=NAME or no-rewrite");
  app.add_option("--tolerance", options.tolerance,
                 "The largest error that counts as agreement [as in kaon check]")
      ->option_text("X")
      ->check(at_least(0.0))
      ->needs(against);
  add_model_options(app, options.common);
  app.footer(R"(EXAMPLES:
  kaon trace model.onnx event.npz
  kaon trace cases/tagger --device cuda --against device=cpu
  kaon trace cases/tagger --against no-rewrite)");
}

inline void add_generate(CLI::App& parent, Action& action) {
  const auto [app, options] = add_command(
      parent, "generate", "Write a model as C++ that needs only the kernel library", generate, action);
  add_target(app, options.target);
  app.add_option("EXAMPLE", options.examples.files,
                 "The inputs of one call: a .npz file, or a test case's data folder")
      ->type_name("");
  add_random_inputs(app, options.examples);
  app.add_option("-o,--output", options.folder, "The folder to write to")->option_text("DIR")->required();
  app.add_option("--name", options.code.name,
                 "Of the namespace, the files and the CMake target [the model's]")
      ->option_text("NAME");
  app.add_option("--weights", options.weights,
                 "Compile them in, or read NAME.safetensors [embedded up to 8 MB]")
      ->option_text("embedded|file")
      ->check(CLI::IsMember({"embedded", "file"}));
  app.add_flag("--profile", options.code.profile, "Time each step, and give the session profile()");
  app.footer(R"(Inputs matter only if the model's structure depends on them. The code then has
the variants that they need, or else a few likely ones.

EXAMPLES:
  kaon generate tagger.onnx -o generated
  c++ -std=c++20 -Igenerated main.cc generated/tagger.cc $(kaon config --kernels))");
}

inline void add_config(CLI::App& parent, Action& action) {
  const auto [app, options] =
      add_command(parent, "config", "Print how to build and run against this installation", config, action);
  app.add_flag("--cflags", options.cflags, "The compiler's flags");
  app.add_flag("--libs", options.libs, "The linker's flags");
  app.add_flag("--kernels", options.kernels, "Both, for generated code");
  app.add_flag("--prefix", options.prefix, "The folder for CMAKE_PREFIX_PATH");
  app.add_flag("--ort-dir", options.ort_dir, "The folder of the libonnxruntime.so.1 that runs on Kaon");
  app.footer(R"(EXAMPLES:
  c++ -std=c++20 main.cc $(kaon config --cflags --libs)
  LD_LIBRARY_PATH=$(kaon config --ort-dir) ./program)");
}

inline void add_commands(CLI::App& app, Action& action) {
  add_run(app, action);
  add_check(app, action);
  add_bench(app, action);
  add_profile(app, action);
  add_inspect(app, action);
  add_trace(app, action);
  add_command(app, "devices", "List the devices that models can run on", devices, action);
  add_generate(app, action);
  add_config(app, action);
}

}  // namespace kaon::cli
