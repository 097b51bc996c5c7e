// What a back end runs: steps over strided memory, with every size in a register of the shape program.
//
// A step applies its operation once for each index of its batch axes; the axes that the operation itself
// looks along are its operands' core axes. A batch index, flattened, is a row. Steps that share rows form a
// group, which runs tile by tile, and what only the group reads needs memory for one tile.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "plan/shape_program.h"
#include "plan/weights.h"

namespace kaon::plan {

// A block of memory whose address a back end knows in a run.
struct Space {
  enum class Kind : std::uint8_t {
    Input,       // the caller's input `index`
    Output,      // the caller's output `index`
    Constant,    // `constant`
    Arena,       // scratch memory of stage `index`, kept to the end of the run
    Tile,        // a worker's scratch memory for one tile
    HostResult,  // allocated by the step that writes it
  };

  Kind kind;
  int index = 0;
  graph::TensorPointer constant{};
};

// Every plan's first space.
inline constexpr int kTileSpace = 0;

// Strides count elements.
struct Operand {
  DataType type;
  int space;
  Register offset;  // in bytes
  // In a Tile space, memory holds only the tile's rows: the offset falls by this many bytes for each row
  // of the group that comes before the tile. Otherwise 0.
  Register window;
  Registers batch_strides;
  Registers shape;  // of the core axes
  Registers strides;
  int buffer = -1;  // the same for all operands that view one tensor's memory
};

struct Plan;

// signature.cc gives each operation's operands. A copy is a Map of its operand.
struct Step {
  graph::Op op;
  graph::Origin origin;
  Registers batch;  // at least one axis
  std::int64_t rows_per_group_row;
  std::vector<Operand> operands;  // the result is last
  std::vector<Weights> weights;
  Registers sizes;                 // that the operation takes as values
  std::vector<int> result_spaces;  // of a Host, an If or a Loop
  // Those of `op`, which gives up their graphs. One that can only fail has an empty plan.
  std::vector<Plan> bodies;
  std::size_t number = 0;  // in a profile; see number_steps
};

struct Group {
  Register rows;
  Register tile_rows;     // the most that a tile may have
  std::int64_t row_unit;  // a tile of a multiple of this many rows leaves no kernel a ragged end
  std::vector<Step> steps;
};

// A stage's sizes are all known when it starts. Each but the last ends with a Bind step, which gives more.
struct Stage {
  ShapeProgram::Section sizes;
  std::vector<int> outputs;  // whose shapes become known
  int arena;                 // a space
  Register arena_bytes;
  Register tile_bytes;
  std::vector<Group> groups;
};

// An input or an output. The registers of an input's dynamic axes are set by the caller.
struct Port {
  std::string name;
  DataType type;
  Registers shape;
  int space;
};

// A tensor in an arena.
struct Lodger {
  int buffer;
  int arena;  // a space
  Register offset;
  Register bytes;
  // The numbers of the first and the last step that use it.
  std::size_t first_step = 0;
  std::size_t last_step = 0;
};

struct Plan {
  ShapeProgram program;
  int inherited_symbols = 0;  // a body's first registers are copied from the plan around it
  std::vector<Space> spaces;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Stage> stages;
  std::vector<Lodger> lodgers;  // if the options ask for them
};

struct PlanOptions {
  // Off gives every step a group of its own.
  bool tile = true;
  // For a picture of the memory. It costs a few size instructions.
  bool list_lodgers = false;
};

Plan make_plan(const graph::Graph& graph, const PlanOptions& options = {});

// Checks a caller's tensor and sets the symbols of its axes. Returns whether any changed.
bool bind_input(const RegisterTable& program, const Port& port, const TensorView& tensor,
                std::int64_t* registers);
Shape read_shape(const Registers& sizes, const std::int64_t* registers);
std::size_t byte_size(const Port& port, const std::int64_t* registers);

// One line for each step.
std::ostream& operator<<(std::ostream& stream, const Plan& plan);

}  // namespace kaon::plan
