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
  return std::ranges::all_of(weights.values<float>(),
                             [](float value) { return static_cast<float>(Float16(value)) == value; });
}

}  // namespace

Work work_of(const plan::Step& step) {
  Work work{step.op, {}, step.weights};
  for (const plan::Operand& operand : step.operands) work.types.push_back(operand.type);
  return work;
}

bool is_control(const graph::Op& operation) {
  return std::holds_alternative<op::Bind>(operation) || std::holds_alternative<op::If>(operation) ||
         std::holds_alternative<op::Loop>(operation);
}

const kernels::RegionPooling* sampled_regions(const Work& work) {
  const auto* call = std::get_if<op::Host>(&work.op);
  const auto* known = call == nullptr ? nullptr : dynamic_cast<const host::BuiltIn*>(call->operation.get());
  const auto* pool = known == nullptr ? nullptr : std::get_if<host::PoolRegions>(&known->operation());
  if (pool == nullptr || pool->how.mode == kernels::RegionPooling::Mode::MaxOfPixels) return nullptr;
  return work.types[0] == DataType::Float64 ? nullptr : &pool->how;
}

std::string_view obstacle_to(const Work& work, const Traits& traits) {
  // Two states and four gates of float32.
  constexpr std::int64_t kSharedBytesPerUnit = 24;
  if (is_control(work.op) || sampled_regions(work) != nullptr) return {};
  if (!has_kernels(work.op) || std::holds_alternative<op::Host>(work.op)) return "it has no GPU kernel";
  if (std::ranges::count(work.types, DataType::String) > 0) return "strings are in the host's memory";

  const graph::Expression* expression = expression_in(work.op);
  const bool float64 = std::ranges::count(work.types, DataType::Float64) > 0 ||
                       (expression != nullptr && uses_float64(*expression));
  if (float64 && !traits.float64) return "this GPU has no float64";
  if (expression != nullptr) return obstacle_in(*expression);
  const auto* cumulate = std::get_if<op::Cumulate>(&work.op);
  if (float64 && cumulate != nullptr && cumulate->kind == Cumulation::LogSumExp) {
    return "the GPU's elementary functions are float32 only";
  }
  if (std::holds_alternative<op::Recurrent>(work.op) &&
      work.weights[0].shape[0] * kSharedBytesPerUnit > traits.shared_bytes) {
    return "its states do not fit in shared memory";
  }
  return {};
}

std::size_t factor_count(const Work& work) {
  if (work.types[0] != DataType::Float32 && work.types[0] != DataType::Float16) return 0;
  if (std::holds_alternative<op::Dense>(work.op) || std::holds_alternative<op::Conv>(work.op)) return 1;
  if (std::holds_alternative<op::MatMul>(work.op)) return 2;
  return std::holds_alternative<op::Attention>(work.op) ? 3 : 0;
}

// A model may have only some layers in float16, and the graph holds them all as float32. So its own 16-bit
// products are known by their weights, or by how their operands are stored.
bool takes_halves(const Work& work, Settings::Halves halves) {
  const std::size_t factors = factor_count(work);
  if (factors == 0 || halves != Settings::Halves::OfTheModel)
    return factors > 0 && halves == Settings::Halves::All;
  if (!work.weights.empty()) return holds_halves(*work.weights[0].tensor);
  return std::ranges::all_of(std::span(work.types).first(factors),
                             [](DataType type) { return type == DataType::Float16; });
}

}  // namespace kaon::gpu
