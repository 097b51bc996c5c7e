// The command line. This is the only file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>
#include <cmath>
#include <csignal>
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
#include "support/text.h"

namespace kaon::cli {
namespace {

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
CLI::Option* add_repeatable(CLI::App& app, const std::string& name, const std::string& form,
                            std::vector<std::string>& values, const std::string& purpose) {
  return app.add_option(name, values, purpose)->option_text(form)->allow_extra_args(false);
}

void add_model_options(CLI::App& app, ModelOptions& options) {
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

void add_cases(CLI::App& app, std::vector<std::filesystem::path>& cases) {
  app.add_option("CASE", cases, "A folder with model.onnx and test_data_set_0/, or a folder of such folders")
      ->type_name("")
      ->required();
}

void add_inputs(CLI::App& app, InputOptions& options) {
  app.add_option("INPUT", options.files, "NAME=FILE, a .npy, .npz or .pb file, or a test case's data folder")
      ->type_name("");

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

void add_duration(CLI::App& app, Duration& options) {
  CLI::Option* seconds = app.add_option("--seconds", options.seconds, "How long to time each case [1]");
  seconds->option_text("X")->check(at_least(0.0));
  app.add_option("--passes", options.passes, "Time this many passes instead")
      ->option_text("N")
      ->check(at_least(std::size_t{1}))
      ->excludes(seconds);
}

void add_target(CLI::App& app, std::filesystem::path& target) {
  app.add_option("MODEL", target, "An .onnx file, or a test case's folder")->type_name("")->required();
}

void add_run(CLI::App& parent, Action& action) {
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

void add_check(CLI::App& parent, Action& action) {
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

void add_bench(CLI::App& parent, Action& action) {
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

void add_profile(CLI::App& parent, Action& action) {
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

void add_inspect(CLI::App& parent, Action& action) {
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

void add_trace(CLI::App& parent, Action& action) {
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

void add_generate(CLI::App& parent, Action& action) {
  const auto [app, options] = add_command(
      parent, "generate", "Write a model as C++ that needs only the kernel library", generate, action);
  app.add_option("MODEL", options.model, "The .onnx file")->type_name("")->required();
  app.add_option("-o,--output", options.folder, "The folder to write to")->option_text("DIR")->required();
  app.add_option("--name", options.code.name,
                 "Of the namespace, the files and the CMake target [the model's]")
      ->option_text("NAME");
  app.add_option("--weights", options.weights,
                 "Compile them in, or read NAME.safetensors [embedded up to 8 MB]")
      ->option_text("embedded|file")
      ->check(CLI::IsMember({"embedded", "file"}));
  app.add_flag("--profile", options.code.profile, "Time each step, and give the session profile()");
  app.footer(R"(EXAMPLES:
  kaon generate tagger.onnx -o generated
  c++ -std=c++20 -Igenerated main.cc generated/tagger.cc $(kaon config --kernels))");
}

void add_config(CLI::App& parent, Action& action) {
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

ExitCode parse_and_run(int argc, char** argv, Console& console) {
  CLI::App app("Kaon runs ONNX models.", "kaon");
  app.get_formatter()->enable_footer_formatting(false);
  app.set_version_flag("--version", fmt::format("kaon {}", version()));
  app.require_subcommand(0, 1);
  Action action;
  add_run(app, action);
  add_check(app, action);
  add_bench(app, action);
  add_profile(app, action);
  add_inspect(app, action);
  add_trace(app, action);
  add_command(app, "devices", "List the devices that models can run on", devices, action);
  add_generate(app, action);
  add_config(app, action);
  app.footer(R"(EXAMPLES:
  kaon run model.onnx event.npz -o scores.npz
  kaon check cases/
  kaon bench --help

EXIT STATUS:
  0 success              1 outputs differ   2 wrong options or inputs
  3 file error           4 invalid model    5 unsupported
  6 out of memory        7 internal error   8 GPU absent or failed)");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitCode::Success;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    std::string_view message = error.what();
    // Some of CLI11's messages start with the program's name, as every note does.
    if (constexpr std::string_view kName = "kaon: "; message.starts_with(kName))
      message.remove_prefix(kName.size());
    fail(ErrorCode::InvalidArgument, "{} (see kaon {}--help)", message,
         chosen.empty() ? "" : chosen[0]->get_name() + ' ');
  }
  if (!action) {
    std::cerr << app.help();
    return ExitCode::Usage;
  }
  return action(console);
}

}  // namespace
}  // namespace kaon::cli

int main(int argc, char** argv) {
  using namespace kaon::cli;
  // Past a limit on file size, a write then fails and is cleaned up, instead of ending the process.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  Console console(stdout, stderr);
  try {
    return static_cast<int>(parse_and_run(argc, argv, console));
  } catch (const std::exception& error) {
    const Failure failure = describe(error);
    console.note("error: " + failure.message);
    return static_cast<int>(failure.code);
  }
}
