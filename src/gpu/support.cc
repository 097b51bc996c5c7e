#include "gpu/support.h"

#include <algorithm>

#include "gpu/formula.h"
#include "gpu/routine.h"
#include "host/operations.h"

namespace kaon::gpu {
namespace {

namespace op = graph::op;

const graph::Expression* expression_in(const graph::Op& operation) {
  if (const auto* map = std::get_if<op::Map>(&operation)) return &map->expression;
  const auto* attention = std::get_if<op::Attention>(&operation);
  return attention == nullptr ? nullptr : &attention->adjust;
}

bool has_kernels(const graph::Op& operation) {
  return std::visit(
      [](const auto& kind) {
        return requires(const RoutineContext& context) { make_routine(kind, context); };
      },
      operation);
}

bool holds_halves(const Tensor& weights) {
  return std::ranges::all_of(weights.values<float>(), [scale = scale_for_halves(weights)](float value) {
    return static_cast<float>(Float16(value * scale)) == value * scale;
  });
}

}  // namespace

Demand demand_of(const plan::Step& step) {
  Demand demand{step.op, {}, step.weights};
  for (const plan::Operand& operand : step.operands) demand.types.push_back(operand.type);
  return demand;
}

bool is_control(const graph::Op& operation) {
  return std::holds_alternative<op::Bind>(operation) || std::holds_alternative<op::If>(operation) ||
         std::holds_alternative<op::Loop>(operation);
}

const kernels::RegionPooling* sampled_regions(const Demand& demand) {
  const auto* call = std::get_if<op::Host>(&demand.op);
  const auto* known = call == nullptr ? nullptr : dynamic_cast<const host::BuiltIn*>(call->operation.get());
  const auto* pool = known == nullptr ? nullptr : std::get_if<host::PoolRegions>(&known->operation());
  if (pool == nullptr || pool->how.mode == kernels::RegionPooling::Mode::MaxOfPixels) return nullptr;
  return demand.types[0] == DataType::Float64 ? nullptr : &pool->how;
}

std::string_view obstacle_to(const Demand& demand, const Traits& traits) {
  // Two states and four gates of float32.
  constexpr std::int64_t kSharedBytesPerUnit = 24;
  if (is_control(demand.op) || sampled_regions(demand) != nullptr) return {};
  if (!has_kernels(demand.op) || std::holds_alternative<op::Host>(demand.op)) return "it has no GPU kernel";
  if (std::ranges::count(demand.types, DataType::String) > 0) return "strings are in the host's memory";

  const graph::Expression* expression = expression_in(demand.op);
  const bool float64 = std::ranges::count(demand.types, DataType::Float64) > 0 ||
                       (expression != nullptr && uses_float64(*expression));
  if (float64 && !traits.float64) return "this GPU has no float64";
  if (expression != nullptr) return obstacle_in(*expression);
  const auto* cumulate = std::get_if<op::Cumulate>(&demand.op);
  if (float64 && cumulate != nullptr && cumulate->kind == Cumulation::LogSumExp) {
    return "the GPU's elementary functions are float32 only";
  }
  if (std::holds_alternative<op::Recurrent>(demand.op) &&
      demand.weights[0].shape[0] * kSharedBytesPerUnit > traits.shared_bytes) {
    return "its states do not fit in shared memory";
  }
  return {};
}

std::size_t factor_count(const Demand& demand) {
  if (demand.types[0] != DataType::Float32 && demand.types[0] != DataType::Float16) return 0;
  if (std::holds_alternative<op::Dense>(demand.op) || std::holds_alternative<op::Conv>(demand.op)) return 1;
  if (std::holds_alternative<op::MatMul>(demand.op)) return 2;
  return std::holds_alternative<op::Attention>(demand.op) ? 3 : 0;
}

// A model may have only some layers in float16, and the graph holds them all as float32. So its own 16-bit
// products are known by their weights, or by how their operands are stored.
bool takes_halves(const Demand& demand, Settings::Halves halves) {
  const std::size_t factors = factor_count(demand);
  if (factors == 0 || halves != Settings::Halves::OfTheModel)
    return factors > 0 && halves == Settings::Halves::All;
  if (!demand.weights.empty()) return holds_halves(*demand.weights[0].tensor);
  return std::ranges::all_of(std::span(demand.types).first(factors),
                             [](DataType type) { return type == DataType::Float16; });
}

}  // namespace kaon::gpu
