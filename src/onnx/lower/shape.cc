// Operators that read a shape, or rearrange and repeat whole axes.
#include <algorithm>

#include "onnx/lower/common.h"
#include "onnx/region.h"

namespace kaon::onnx {
namespace {

Value identity(NodeContext& node, Builder&) {
  node.set_output(0, node.operand(0));
  return nullptr;
}

Value shape(NodeContext& node, Builder& b) {
  const int rank = node.input(0)->rank();
  const auto bound = [&](std::string_view name, int fallback) {
    const auto axis =
        static_cast<int>(std::clamp<std::int64_t>(node.int_attribute(name, fallback), -rank, rank));
    return axis < 0 ? axis + rank : axis;
  };
  const int start = bound("start", 0);
  return b.sizes(subshape(b.shape_of(node.input(0)), start, std::max(start, bound("end", rank))));
}

Value size(NodeContext& node, Builder& b) { return b.size(graph::product(b.shape_of(node.input(0)))); }

Value reshape(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  const Dims old_shape = b.shape_of(x);
  Dims shape = node.sizes("shape", 1, {-1, graph::kMaxAxisSize});
  // A size that comes from other sizes means itself, even when it is 0. Only data can hide a 0 or a -1.
  const bool is_data = node.has_input(1) && !b.known_elements(node.input(1));
  const auto is = [&](const Dim& size, std::int64_t special) {
    return is_data || size.is_constant() ? equal(size, special) : Dim(0);
  };

  if (!node.flag("allowzero")) {
    for (std::size_t axis = 0; axis < std::min(shape.size(), old_shape.size()); ++axis) {
      shape[axis] = select(is(shape[axis], 0), old_shape[axis], shape[axis]);
    }
  }
  Dim inferred_axes = 0;
  Dims given;
  for (const Dim& size : shape) {
    inferred_axes = inferred_axes + is(size, -1);
    given.push_back(is(size, -1) == 0 ? size : max(size, -size));
  }
  if (inferred_axes != 0) {
    b.require_at_most(inferred_axes, 1, "the number of sizes that are -1");
    const Dim total = graph::product(old_shape);
    const Dim others = b.simplify(graph::product(given));
    // The exact quotient keeps its meaning where another axis is empty.
    const std::optional<Dim> exact = exact_div(total, others);
    const Dim rest = exact ? *exact : floor_div(total, others);
    for (Dim& size : shape) size = select(is(size, -1), rest, size);
  }
  return b.reshape(x, std::move(shape));
}

Value flatten(NodeContext& node, Builder& b) {
  const int rank = node.input(0)->rank();
  const std::int64_t axis = node.int_attribute("axis", 1);
  return as_matrix(b, node.input(0), axis == rank ? rank : to_axis(axis, rank));
}

Value squeeze(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  const std::optional<Ints> axes = node.structural_ints("axes", 1);
  if (axes && !axes->empty()) return drop_axes(b, x, to_axes(*axes, x->rank()));
  Dims are_units = b.shape_of(x);
  for (Dim& size : are_units) size = equal(size, 1);
  // Where only a loop's body knows, its dynamic axes stay.
  const graph::TensorPointer answer = node.region().ask(b.sizes(are_units));
  std::vector<int> units;
  for (int axis = 0; axis < x->rank(); ++axis) {
    if (answer ? answer->values<std::int64_t>()[axis] == 1 : are_units[axis] == 1) units.push_back(axis);
  }
  return drop_axes(b, x, units);
}

Value unsqueeze(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  const std::optional<Ints> given = node.structural_ints("axes", 1);
  if (!given) invalid_model("the axes are missing");
  std::vector<int> axes = to_axes(*given, x->rank() + static_cast<int>(given->size()));
  std::ranges::sort(axes);
  Dims shape = x->shape;
  for (const int axis : axes) shape.insert(shape.begin() + axis, 1);
  return b.reshape(x, std::move(shape));
}

Value transpose(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  const std::vector<int> axes = axis_range(0, x->rank());
  const Ints order = node.ints_attribute("perm", Ints(axes.rbegin(), axes.rend()));
  if (order.size() != axes.size()) invalid_model("perm has ", order.size(), " axes, expected ", x->rank());
  return b.transpose(x, to_axes(order, x->rank()));
}

Value expand(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  return b.broadcast(x, b.broadcast_shape(x->shape, node.sizes_input(1, kAnySize)));
}

Value tile(NodeContext& node, Builder& b) {
  Value x = node.input(0);
  const Dims repeats = node.sizes_input(1, kAnySize);
  if (repeats.size() != x->shape.size()) {
    invalid_model("there are ", repeats.size(), " repeats for ", x->rank(), " axes");
  }
  for (int axis = 0; axis < x->rank(); ++axis) {
    if (repeats[axis] == 1) continue;
    Dims shape = b.shape_of(x);
    Dims copies = shape;
    copies.insert(copies.begin() + axis, repeats[axis]);
    const bool is_single = shape[axis] == 1;
    shape[axis] = shape[axis] * repeats[axis];
    x = is_single ? b.broadcast(x, shape) : b.reshape(b.broadcast(b.unsqueeze(x, axis), copies), shape);
  }
  return x;
}

Dim block_size(NodeContext& node) {
  const std::int64_t size = node.int_attribute("blocksize");
  if (size < 1) invalid_model("the block size is ", size);
  return size;
}

bool has_depth_innermost(NodeContext& node) { return node.choice("mode", {"DCR", "CRD"}) == 0; }

Value depth_to_space(NodeContext& node, Builder& b) {
  const Value x = node.input(0, 4);
  const Dims in = b.shape_of(x);
  const Dim block = block_size(node);
  const Dim depth = floor_div(in[1], block * block);
  const Value blocks =
      has_depth_innermost(node)
          ? b.transpose(b.reshape(x, {in[0], block, block, depth, in[2], in[3]}), {0, 3, 4, 1, 5, 2})
          : b.transpose(b.reshape(x, {in[0], depth, block, block, in[2], in[3]}), {0, 1, 4, 2, 5, 3});
  return b.reshape(blocks, {in[0], depth, in[2] * block, in[3] * block});
}

Value space_to_depth(NodeContext& node, Builder& b) {
  const Value x = node.input(0, 4);
  const Dims in = b.shape_of(x);
  const Dim block = block_size(node);
  const Dim height = floor_div(in[2], block);
  const Dim width = floor_div(in[3], block);
  const Value blocks = b.reshape(x, {in[0], in[1], height, block, width, block});
  const Value moved = has_depth_innermost(node) ? b.transpose(blocks, {0, 3, 5, 1, 2, 4})
                                                : b.transpose(blocks, {0, 1, 3, 5, 2, 4});
  return b.reshape(moved, {in[0], in[1] * block * block, height, width});
}

}  // namespace

Family shape_family() {
  return {"Shapes",
          {
              {kOnnx, "DepthToSpace", 1, depth_to_space},
              {kOnnx, "Expand", 8, expand},
              {kOnnx, "Flatten", 1, flatten},
              {kOnnx, "Identity", 1, identity},
              {kOnnx, "Reshape", 1, reshape,
               "A size computed from other sizes is taken as it is, even if it is 0."},
              {kOnnx, "Shape", 1, shape},
              {kOnnx, "Size", 1, size},
              {kOnnx, "SpaceToDepth", 1, space_to_depth},
              {kOnnx, "Squeeze", 1, squeeze,
               "Without axes, the model is compiled for each set of dynamic axes that are 1."},
              {kOnnx, "Tile", 6, tile},
              {kOnnx, "Transpose", 1, transpose},
              {kOnnx, "Unsqueeze", 1, unsqueeze},
              {kMicrosoft, "ExpandDims", 1, unsqueeze},
          }};
}

}  // namespace kaon::onnx
