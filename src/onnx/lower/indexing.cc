// Gathers and scatters. The core graph indexes one axis, so several are flattened into one.
#include <array>

#include "graph/shapes.h"
#include "onnx/lower/common.h"
#include "onnx/lower/whole_axes.h"

namespace kaon::onnx {
namespace {

// Indices into the data's first `depth` axes, taken as one.
struct FlatIndex {
  Value indices;
  int depth;
};

Value merge_leading_axes(Builder& b, Value x, int depth) {
  const Dims shape = b.shape_of(x);
  return b.reshape(x, joined({graph::product(subshape(shape, 0, depth))}, subshape(shape, depth)));
}

// `coordinates` index the first axes of `shape`, and are within them.
Value flat_position(Builder& b, const Values& coordinates, const Dims& shape) {
  Formula position(b, coordinates[0]);
  for (std::size_t axis = 1; axis < coordinates.size(); ++axis) {
    position = position * shape[axis] + coordinates[axis];
  }
  return position;
}

// The indices of GatherElements and ScatterElements. Exporters expand a list of rows to the data's shape;
// seeing through that lets whole rows move at once.
class ElementIndices {
 public:
  ElementIndices(Builder& b, Value data, Value indices, int axis)
      : b_(b),
        data_shape_(b.shape_of(data)),
        shape_(b.shape_of(indices)),
        source_(repeated_part(b, indices)),
        axis_(axis) {
    if (indices->rank() != data->rank()) {
      invalid_model("the indices have ", indices->rank(), " axes, expected ", data->rank());
    }
    for (int other = 0; other < data->rank(); ++other) {
      if (other == axis || shape_[other] == data_shape_[other]) continue;
      b.require_at_most(shape_[other], data_shape_[other], text("axis ", other, " of the indices"));
    }
  }

  // A vector of indices along the axis, if each takes a whole slice. Otherwise null.
  Value slices() const {
    for (int other = 0; other < source_->rank(); ++other) {
      if (other != axis_ && !takes_all_of(other)) return nullptr;
    }
    return b_.broadcast(flattened(b_, source_), {shape_[axis_]});
  }

  FlatIndex rows() const {
    int depth = source_->rank();
    while (depth - 1 > axis_ && takes_all_of(depth - 1)) --depth;
    const Value given = b_.reshape(source_, subshape(source_->shape, 0, depth));
    Values coordinates;
    for (int other = 0; other < depth; ++other) {
      coordinates.push_back(other == axis_ ? b_.wrap_index(given, data_shape_[axis_])
                                           : positions(b_, shape_[other], other, depth));
    }
    return {b_.broadcast(flat_position(b_, coordinates, data_shape_), subshape(shape_, 0, depth)), depth};
  }

 private:
  bool takes_all_of(int axis) const {
    return b_.same(source_->shape[axis], 1) && shape_[axis] == data_shape_[axis];
  }

  Builder& b_;
  Dims data_shape_;
  Dims shape_;
  Value source_;
  int axis_;
};

// The indices of GatherND and ScatterND: tuples along the last axis, after `batch` axes shared with the data.
FlatIndex tuple_index(NodeContext& node, Value data, Value indices, std::int64_t batch) {
  Builder& b = node.builder();
  const int last = indices->rank() - 1;
  if (batch < 0 || batch > last) {
    invalid_model("the indices have ", indices->rank(), " axes, with ", batch, " batch axes");
  }
  const std::int64_t width = node.structural_size(indices->shape[last], "the last axis of the indices");
  const Dims shape = b.shape_of(indices);
  const Dims data_shape = b.shape_of(data);
  if (batch + width > data->rank()) {
    invalid_model("the indices address ", batch + width, " axes, but the data has ", data->rank());
  }
  const int depth = static_cast<int>(batch + width);
  if (depth == 0) return {filled(b, 0, DataType::Int64, subshape(shape, 0, last)), depth};
  if (depth == 1 && batch == 0) return {b.squeeze(indices, last), depth};

  Values coordinates;
  for (int axis = 0; axis < depth; ++axis) {
    if (axis >= batch) {
      coordinates.push_back(b.wrap_index(pick(b, indices, last, axis - batch), data_shape[axis]));
      continue;
    }
    b.require_equal(shape[axis], data_shape[axis], text("axis ", axis, " of the indices"));
    coordinates.push_back(positions(b, shape[axis], axis, last));
  }
  return {b.broadcast(flat_position(b, coordinates, data_shape), subshape(shape, 0, last)), depth};
}

Value gather_flat(Builder& b, Value data, const FlatIndex& index) {
  return b.gather(merge_leading_axes(b, data, index.depth), index.indices, 0);
}

// The mean of each row and its updates; that of integers is rounded down.
Value scatter_mean(Builder& b, Value data, Value indices, Value updates) {
  const bool is_whole = is_integer(data->type);
  const DataType type = is_whole && data->type != DataType::UInt64 ? DataType::Int64 : data->type;
  const Formula sum(b, b.scatter(b.cast(data, type), indices, b.cast(updates, type), Combine::Sum));
  const Value counts = b.scatter(filled(b, 1, type, {data->shape[0]}), indices,
                                 filled(b, 1, type, indices->shape), Combine::Sum);
  const Value count = along_axis(b, counts, 0, data->rank());
  return ((is_whole ? sum - sum % count : sum) / count).cast(data->type);
}

// Along the first axis, with the node's reduction.
Value scatter_rows(NodeContext& node, Value data, Value indices, Value updates) {
  using enum Combine;
  constexpr std::array kCombines = {Assign, Sum, Product, Min, Max};
  Builder& b = node.builder();
  const std::size_t choice = node.choice("reduction", {"none", "add", "mul", "min", "max", "mean"});
  if (choice == kCombines.size()) return scatter_mean(b, data, indices, updates);
  Combine combine = kCombines[choice];
  if (data->type == DataType::Bool && combine == Sum) combine = Max;
  if (data->type == DataType::Bool && combine == Product) combine = Min;
  return b.scatter(data, indices, updates, combine);
}

Value scatter_flat(NodeContext& node, Value data, const FlatIndex& index, Value updates) {
  Builder& b = node.builder();
  return b.reshape(scatter_rows(node, merge_leading_axes(b, data, index.depth), index.indices, updates),
                   data->shape);
}

int indexed_axis(NodeContext& node) { return node.axis_attribute("axis", 0, node.input(0)->rank()); }

Value gather(NodeContext& node, Builder& b) {
  return b.gather(node.input(0), node.input(1), indexed_axis(node));
}

Value gather_each(NodeContext& node, Builder& b) {
  return gather_elements(b, node.input(0), node.input(1), indexed_axis(node));
}

Value gather_tuples(NodeContext& node, Builder& b) {
  const Value data = node.input(0);
  return gather_flat(b, data, tuple_index(node, data, node.input(1), node.int_attribute("batch_dims", 0)));
}

Value scatter_each(NodeContext& node, Builder& b) {
  const Value data = node.input(0);
  const Value updates = node.input(2);
  const int axis = indexed_axis(node);
  require_shape(b, updates, node.input(1)->shape, "the updates");
  const ElementIndices indices(b, data, node.input(1), axis);
  const Value slices = indices.slices();
  if (slices == nullptr) return scatter_flat(node, data, indices.rows(), updates);
  return b.move_axis(scatter_rows(node, b.move_axis(data, axis, 0), slices, b.move_axis(updates, axis, 0)), 0,
                     axis);
}

Value scatter_tuples(NodeContext& node, Builder& b) {
  const Value data = node.input(0), updates = node.input(2);
  const std::optional<ShorterTuples> shorter = without_whole_axes(b, data, node.input(1));
  if (!shorter || std::ssize(shorter->update_order) != updates->rank()) {
    return scatter_flat(node, data, tuple_index(node, data, node.input(1), 0), updates);
  }
  const Value table = b.transpose(data, shorter->data_order);
  const Value result = scatter_flat(node, table, tuple_index(node, table, shorter->indices, 0),
                                    b.transpose(updates, shorter->update_order));
  return b.transpose(result, graph::inverse_order(shorter->data_order));
}

Value tensor_scatter(NodeContext& node, Builder& b) {
  const Value cache = node.input(0);
  const Value update = node.input(1, cache->rank());
  const int axis = node.axis_attribute("axis", -2, cache->rank());
  if (axis == 0) invalid_model("the axis must not be the batch axis");
  const int depth = axis + 1;
  const Dims shape = b.shape_of(cache);

  Formula target = positions(b, update->shape[axis], axis, depth);
  if (node.has_input(2)) {
    require_shape(b, node.input(2), {shape[0]}, "the write indices");
    target = target + along_axis(b, node.input(2), 0, depth);
  }
  if (node.choice("mode", {"linear", "circular"}) == 1) target = target % shape[axis];
  Values coordinates;
  for (int outer = 0; outer < axis; ++outer) coordinates.push_back(positions(b, shape[outer], outer, depth));
  coordinates.push_back(b.wrap_index(target, shape[axis]));
  return scatter_flat(node, cache, {flat_position(b, coordinates, shape), depth}, update);
}

Value reverse_sequence(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  const int time = node.axis_attribute("time_axis", 0, x->rank());
  const int batch = node.axis_attribute("batch_axis", 1, x->rank());
  require_shape(b, node.input(1), {x->shape[batch]}, "the sequence lengths");
  const Formula length(b, along_axis(b, node.input(1), batch, x->rank()));
  const Formula step = positions(b, x->shape[time], time, x->rank());
  return gather_elements(b, x, b.broadcast(where(step < length, length - 1 - step, step), x->shape), time);
}

Value compress(NodeContext& node, Builder& b) {
  const Value kept = b.compact(node.input(1, 1));
  if (!node.has_attribute("axis")) return b.gather(flattened(b, node.input(0)), kept, 0);
  return b.gather(node.input(0), kept, indexed_axis(node));
}

Value non_zero(NodeContext& node, Builder& b) {
  const Dims shape = b.shape_of(node.input(0));
  Formula position(b, b.unsqueeze(b.compact(flattened(b, b.cast(node.input(0), DataType::Bool))), 0));
  if (shape.empty()) return b.slice(position, 0, 0, 0);
  Values coordinates(shape.size());
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
    const Formula outer = position / shape[axis];
    coordinates[axis] = position - outer * shape[axis];
    position = outer;
  }
  coordinates[0] = position;
  return b.concat(coordinates, 0);
}

}  // namespace

Value gather_elements(Builder& b, Value data, Value indices, int axis) {
  const ElementIndices index(b, data, indices, axis);
  if (const Value slices = index.slices()) return b.gather(data, slices, axis);
  return gather_flat(b, data, index.rows());
}

Family indexing_family() {
  return {"Indexing",
          {
              {kOnnx, "Compress", 9, compress},
              {kOnnx, "Gather", 1, gather},
              {kOnnx, "GatherElements", 11, gather_each},
              {kOnnx, "GatherND", 11, gather_tuples},
              {kOnnx, "NonZero", 9, non_zero},
              {kOnnx, "ReverseSequence", 10, reverse_sequence},
              {kOnnx, "Scatter", 9, scatter_each},
              {kOnnx, "ScatterElements", 11, scatter_each, "Updates to one element apply in order."},
              {kOnnx, "ScatterND", 11, scatter_tuples, "Updates to one element apply in order."},
              {kOnnx, "TensorScatter", 24, tensor_scatter},
              {kMicrosoft, "GatherND", 1, gather_tuples},
          }};
}

}  // namespace kaon::onnx
