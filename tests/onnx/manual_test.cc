// docs/operators.md is written from the operator table. KAON_WRITE_DOCS=1 makes this test write it.
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "onnx/operators.h"

namespace kaon::onnx {
namespace {

constexpr std::string_view kIntroduction = R"(
Each holds from the opset given, with the meaning that the model's opset gives it. A model that needs another
operator is refused at load, and the error names all that are missing.

- **Types** are float32, float64, float16, bfloat16, bool, and signed and unsigned integers of 8 to 64 bits.
  The 16-bit floats are computed in float32, and rounded at a `Cast` and at an output.
- **Axes, steps and other inputs that decide a graph's structure** are normally constants. If a run gives them,
  or if an input declares no shape, the model is compiled once for each value, or rank, that it meets.
- **Strings** have [a section of their own](classical-ml.md#strings).
- **Model-local functions** are expanded at load.

`make test` runs the conformance cases of onnx 1.24. Of the 2,002 node cases on tensors of these types, 1,984
pass, as do all 18 such model cases and the 117 PyTorch cases of onnx 1.20. The 18 others are:

| cases | what Kaon does |
| --- | --- |
| `ImageDecoder` (9) | Refuses them. ONNX Runtime has no such kernel either. |
| `Bernoulli` (6) | Draws its own numbers, as the standard allows. The `onnx` reference fails these too. |
| inverse `DFT` (2) | Matches NumPy in float64. The cases expect 1.9e-7 where the truth is 0, and allow 1e-7. |
| `AveragePool` with `ceil_mode` and `count_include_pad` (1) | Does not count the overhang, like ONNX Runtime and the same case in onnx 1.20. |

This page is generated from the operator table: `KAON_WRITE_DOCS=1 make test` brings it up to date.
)";

std::string manual() {
  std::ostringstream page;
  page << "# Operators\n\nKaon runs the operators below, up to opset " << kLatestOpset
       << " of the default domain." << kIntroduction;
  for (const Family& family : operator_families()) {
    page << "\n## " << family.title << "\n\n| operator | from opset | notes |\n| --- | ---: | --- |\n";
    for (const Operator& entry : family.operators) {
      page << "| " << entry.domain << (entry.domain.empty() ? "" : ".") << entry.name << " | " << entry.since
           << " | " << entry.notes << (entry.notes.empty() ? "|\n" : " |\n");
    }
  }
  return page.str();
}

TEST(OperatorTable, TheManualIsCurrent) {
  const char* path = KAON_SOURCE_DIR "/docs/operators.md";
  if (std::getenv("KAON_WRITE_DOCS") != nullptr)
    std::ofstream(path) << manual();  // NOLINT(concurrency-mt-unsafe)
  std::ostringstream written;
  written << std::ifstream(path).rdbuf();
  EXPECT_TRUE(written.str() == manual()) << path << " is out of date; run this test with KAON_WRITE_DOCS=1";
}

}  // namespace
}  // namespace kaon::onnx
