// What a model holds, and what Kaon makes of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kaon/device.h"
#include "kaon/export.h"
#include "kaon/model_source.h"
#include "kaon/profile.h"
#include "kaon/session.h"

namespace kaon {

// The sizes at which to count costs. If any is given, the axes that are left open have size 1.
struct InputSizes {
  std::map<std::string, std::int64_t> axes{};  // by the name of an axis
  std::map<std::string, Shape> shapes{};       // by the name of an input
};

struct Inspection {
  struct Step : StepInfo {
    std::optional<Work> work;  // if its sizes follow from those of the inputs
  };

  struct Costs : Work {
    std::vector<Shape> input_shapes;
    std::size_t scratch_bytes = 0;  // as planned for one thread
    // Otherwise these are lower bounds, without the steps whose sizes or calls depend on data.
    bool is_complete = true;
  };

  Metadata metadata;
  std::map<std::string, std::int64_t> opsets;  // by domain
  // An output's axis that follows from the inputs' axes has a formula for its name: "2*hits + 1".
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  // The nodes of each type in the file, with those in subgraphs and functions.
  std::map<std::string, std::size_t> operators;
  // All missing operators, and all else that is refused. The rest is then empty, unless only branches are
  // refused, which fail the runs that take them.
  std::vector<std::string> unsupported;
  // Such a model is compiled when it sees its inputs. The rest is then about one variant, which made-up
  // inputs of the given sizes choose, and is empty if they fit none.
  bool structure_depends_on_inputs = false;
  std::vector<std::string> assumptions;  // of that variant: "input 'axes' is [0]"

  std::vector<Step> steps;
  std::size_t weight_bytes = 0;
  std::optional<Costs> costs;  // if the inputs' sizes are fixed or given
  // If the options name another device than the CPU. The steps and the costs are still the CPU's.
  std::optional<Placement> placement;
};

// Throws on an invalid model and on sizes that do not fit it, but not on what is unsupported.
KAON_API Inspection inspect(const ModelSource& model, const InputSizes& sizes = {},
                            const SessionOptions& options = {});

// Lists only the steps that fuse several nodes, and at most `rows` of them.
KAON_API std::string to_table(const Inspection& inspection, std::size_t rows = SIZE_MAX);
KAON_API std::string to_json(const Inspection& inspection);

enum class GraphFormat { Text, Graphviz };

// "onnx", "imported", the name of each pass for the graph after it, "rewritten" and "plan".
KAON_API std::vector<std::string_view> graph_stages();
KAON_API std::string draw_graph(const ModelSource& model, std::string_view stage, GraphFormat format,
                                const SessionOptions& options = {});

}  // namespace kaon
