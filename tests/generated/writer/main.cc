// Generates each test network into the given folder, with a networks.cc that holds them all.
#include <algorithm>
#include <iterator>

#include "base/fail.h"
#include "kaon/generate.h"
#include "support/networks.h"

int main(int /*argc*/, char** argv) {  // NOLINT(bugprone-exception-escape)
  using namespace kaon;
  std::vector<GeneratedFile> files;
  std::string includes, choices;
  for (const test::Network& network : test::networks()) {
    test::ModelWriter writer;
    const std::string model = writer.bytes(network.write(writer));
    std::ranges::move(generate(std::as_bytes(std::span(model)), {.name = network.name}),
                      std::back_inserter(files));
    includes += text("#include \"", network.name, ".cc\"\n");
    choices += text("  if (name == \"", network.name, "\") return first_output<", network.name,
                    "::Session>(inputs);\n");
  }
  std::erase_if(files, [](const GeneratedFile& file) { return file.name == "CMakeLists.txt"; });
  files.push_back({"networks.cc", text(includes, "#include \"generated/networks.h\"\n\n",
                                       "kaon::Tensor kaon::test::run_generated(const std::string& name, "
                                       "std::span<const TensorView> inputs) {\n",
                                       choices, "  return {};\n}\n")});
  write_files(files, argv[1]);
}
