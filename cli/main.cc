// CLI11 is slow to compile, so the syntax is in headers that only this file includes.
#include <csignal>
#include <iostream>

#include "syntax/commands.h"

namespace kaon::cli {
namespace {

ExitCode parse_and_run(int argc, char** argv, Console& console) {
  CLI::App app("Kaon runs ONNX models.", "kaon");
  app.get_formatter()->enable_footer_formatting(false);
  app.set_version_flag("--version", fmt::format("kaon {}", version()));
  app.require_subcommand(0, 1);
  Action action;
  add_commands(app, action);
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
