// Running totals.
#include "onnx/lower/common.h"

namespace kaon::onnx {
namespace {

template <Cumulation kKind>
Value running_total(NodeContext& node, Builder& b) {
  Value x = node.input(0);
  const std::optional<Ints> given = node.structural_ints("axis", 1);
  if (!given || given->size() != 1) invalid_model("the axis must be one number");
  const int axis = to_axis(given->front(), x->rank());
  const auto oriented = [&](Value y) { return node.flag("reverse") ? reversed(b, y, axis) : y; };
  x = oriented(x);
  if (node.flag("exclusive")) {
    const Value identity = b.scalar(kKind == Cumulation::Product ? 1 : 0, x->type);
    x = b.slice(pad_axis(b, x, axis, 1, 0, identity), axis, 0, size_of_axis(b, x, axis));
  }
  return oriented(b.cumulate(kKind, x, axis));
}

Value running_log_sum_exp(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  return b.cumulate(Cumulation::LogSumExp, x, node.axis_attribute("axis", 0, x->rank()));
}

}  // namespace

Family cumulative_family() {
  return {"Running totals",
          {
              {kOnnx, "CumProd", 26, running_total<Cumulation::Product>},
              {kOnnx, "CumSum", 11, running_total<Cumulation::Sum>},
              {kOnnx, "LogCumSumExp", 29, running_log_sum_exp},
          }};
}

}  // namespace kaon::onnx
