#include "commands/config.h"

#include <fmt/ranges.h>

#include <filesystem>
#include <vector>

namespace kaon::cli {
namespace {

namespace fs = std::filesystem;

// The folder at `path` from the command's own, which must hold `file`.
std::string folder_with(const fs::path& path, const fs::path& file) {
  const fs::path folder = fs::weakly_canonical(fs::canonical("/proc/self/exe").parent_path() / path);
  if (!fs::exists(folder / file)) fail(ErrorCode::Io, "{} is not installed", (folder / file).string());
  return folder.string();
}

// The same for a flag, which a shell or make reads again. pkg-config escapes its flags too.
std::string escaped_folder_with(const fs::path& path, const fs::path& file) {
  constexpr std::string_view kSpecial = " \t\\\"'`$&|;<>()[]{}*?!#";
  std::string escaped;
  for (const char letter : folder_with(path, file)) {
    if (kSpecial.find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

}  // namespace

ExitCode config(const ConfigOptions& options, Console& console) {
  std::vector<std::string> words;
  if (options.cflags) words.push_back("-I" + escaped_folder_with(KAON_TO_INCLUDE, "kaon/kaon.h"));
  if (options.libs) {
    words.push_back(
        fmt::format("-L{0} -Wl,-rpath,{0} -lkaon", escaped_folder_with(KAON_TO_LIB, "libkaon.so")));
  }
  if (options.kernels) {
    words.push_back(fmt::format("-I{0} -I{0}/kaon/internal -L{1} -lkaon_kernels",
                                escaped_folder_with(KAON_TO_INCLUDE, "kaon/internal"),
                                escaped_folder_with(KAON_TO_LIB, "libkaon_kernels.a")));
  }
  if (options.prefix) words.push_back(folder_with(KAON_TO_PREFIX, "."));
  if (options.ort_dir) words.push_back(folder_with(KAON_TO_ORT, "libonnxruntime.so.1"));
  if (words.empty())
    fail(ErrorCode::InvalidArgument, "give --cflags, --libs, --kernels, --prefix or --ort-dir");
  console.print_verbatim(fmt::format("{}", fmt::join(words, " ")));
  return ExitCode::Success;
}

}  // namespace kaon::cli
