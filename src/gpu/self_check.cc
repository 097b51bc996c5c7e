#include "gpu/self_check.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "gpu/support.h"
#include "gpu/top_execution.h"
#include "graph/builder.h"

namespace kaon::gpu {
namespace {

// Multiples of 1/64 in [-1, 1], which are halves, in no pattern that a wrong layout would keep.
Tensor scrambled(const Shape& shape, std::uint32_t state) {
  Tensor tensor(DataType::Float32, shape);
  for (float& value : tensor.mutable_values<float>()) {
    state = state * 1664525 + 1013904223;
    value = static_cast<float>(static_cast<int>(state >> 25) - 64) / 64;
  }
  return tensor;
}

// Its sizes leave a ragged edge on every tile.
graph::Graph probe(bool attends) {
  graph::Graph graph;
  graph::Builder b(graph, nullptr);
  auto operand = [&, seed = 0](std::int64_t rows, std::int64_t columns) mutable {
    return b.constant(scrambled({rows, columns}, ++seed));
  };
  if (attends) {
    graph.outputs = {b.emit(graph::op::Attention{0.5F, {}, UndefinedRow::NaN},
                            {operand(70, 24), operand(75, 24), operand(75, 20)}, DataType::Float32,
                            {70, 20})};
  } else {
    graph.outputs = {
        b.emit(graph::op::MatMul{}, {operand(70, 72), operand(72, 44)}, DataType::Float32, {70, 44})};
  }
  return graph;
}

struct OneOutput final : OutputAllocator {
  void* allocate(std::size_t /*output*/, DataType /*type*/, const Shape& shape) override {
    values.resize(shape.element_count());
    return values.data();
  }
  std::vector<float> values;
};

std::vector<float> run_probe(bool attends, Settings settings, Settings::Units units) {
  settings.halves = Settings::Halves::All;
  settings.units = units;
  const Program program(make_plan(probe(attends), settings), settings);
  OneOutput output;
  Channel channel(*settings.device, settings.cache);
  MemoryAccount memory;
  TopExecution(program, {channel, settings.threads, memory, nullptr})
      .run({}, Device::Place::Host, output, Device::Place::Host);
  return output.values;
}

bool agree(bool attends, const Settings& settings) {
  // The products are exact, but attention rounds its weights.
  constexpr float kTolerance = 2e-3F;
  const std::vector<float> expected = run_probe(attends, settings, Settings::Units::Never);
  try {
    return std::ranges::equal(run_probe(attends, settings, Settings::Units::Always), expected,
                              [](float a, float b) { return std::abs(a - b) <= kTolerance; });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::Device) throw;
    settings.log(LogLevel::Warning, error.what());
    return false;
  }
}

}  // namespace

const MatrixUnits* sound_matrix_units(const Settings& settings, bool attends) {
  const std::optional<MatrixUnits>& units = settings.device->traits.matrix_units;
  if (!units || settings.units == Settings::Units::Never) return nullptr;
  const std::string kind = attends ? "attention" : "products";
  const auto check = [&] {
    const bool agreed = agree(attends, settings);
    if (!agreed) {
      settings.log(LogLevel::Warning, text("the matrix units of ", settings.device->info.id,
                                           " fail their check, and are not used for ", kind));
    }
    return agreed;
  };
  if (settings.units == Settings::Units::IfTheyAgree && !settings.device->remember(kind, check))
    return nullptr;
  return &*units;
}

const MatrixUnits* matrix_units_for(const RoutineContext& context) {
  const Settings& settings = context.loader.settings;
  if (!takes_halves(demand_of(context.step), settings.halves)) return nullptr;
  const MatrixUnits* units =
      sound_matrix_units(settings, std::holds_alternative<graph::op::Attention>(context.step.op));
  if (units != nullptr) ++context.loader.placement.on_matrix_units;
  return units;
}

}  // namespace kaon::gpu
