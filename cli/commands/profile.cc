#include "commands/profile.h"

#include "data/test_case.h"
#include "kaon/context.h"
#include "kaon/profile_export.h"
#include "support/staged_files.h"

namespace kaon::cli {
namespace {

constexpr std::size_t kTimelineSpans = 200'000;

void write_files(const ProfileOptions& options, const Profile& measured, Console& console) {
  std::vector<std::pair<std::filesystem::path, std::string>> texts;
  if (!options.trace.empty()) texts.emplace_back(options.trace, to_trace_events(measured));
  if (!options.html.empty()) {
    console.set_status("measuring the roofs");
    const auto roofs = measured.device == "cpu" ? std::optional(measure_roofs(measured.isa)) : std::nullopt;
    const std::filesystem::path target = absolute(options.target).lexically_normal();
    const std::string title = (target.has_filename() ? target : target.parent_path()).filename().string();
    texts.emplace_back(options.html, to_html(measured, title, roofs));
  }
  StagedFiles files;
  for (const auto& [path, text] : texts) files.add(path, text);
  files.commit();
}

}  // namespace

ExitCode profile(const ProfileOptions& options, Console& console) {
  if (!options.html.empty() && options.html.lexically_normal() == options.trace.lexically_normal())
    fail(ErrorCode::InvalidArgument, "--trace and --html name the same file");
  console.set_status("loading " + options.target.string());
  ModelOptions common = options.common;
  common.session.profile = true;
  common.session.profile_spans = options.trace.empty() ? 0 : kTimelineSpans;
  const Session session = load_model(model_of(options.target), common, console).session;
  const auto tensors = gather_calls(options.target, session.inputs(), options.inputs, SIZE_MAX, console);
  std::vector<std::vector<Input>> calls;
  calls.reserve(tensors.size());
  for (const std::vector<Tensor>& call : tensors) calls.push_back(as_inputs(session.inputs(), call));

  console.set_status("warming up");
  Context context(session);
  const auto run_calls = [&] {
    for (const std::vector<Input>& inputs : calls) context.run(inputs);
  };
  run_calls();
  session.reset_profile();
  console.set_status("timing");
  time_passes(run_calls, calls.size(), options.duration);

  const Profile measured = session.profile();
  write_files(options, measured, console);
  console.print_lines(options.json ? to_json(measured)
                                   : to_table(measured, options.all ? SIZE_MAX : kShownRows));
  return ExitCode::Success;
}

}  // namespace kaon::cli
