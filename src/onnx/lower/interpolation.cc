#include "onnx/lower/interpolation.h"

namespace kaon::onnx {
namespace {

// Zeros are left to the caller.
Formula brought_inside(const Formula& index, const Dim& size, Beyond beyond) {
  if (beyond == Beyond::Zeros) return index;
  if (beyond == Beyond::Border) return index.at_most(size - 1).at_least(0);
  const Dim period = beyond == Beyond::MirrorAtEdges ? 2 * size : max(2 * size - 2, 1);
  const Formula phase = index % period;
  return where(phase < size, phase, -phase + (beyond == Beyond::MirrorAtEdges ? period - 1 : period));
}

}  // namespace

Formula Filter::weight(const Formula& offset) const {
  const Formula d = abs(offset);
  if (kind == Kind::Linear) return (1 - d).at_least(0);
  const double a = cubic_coefficient;
  return where(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1, where(d < 2, (((d - 5) * d + 8) * d - 4) * a, 0));
}

Formula neighbours(Builder& b, const Formula& places, const Dim& radius) {
  const Formula offsets = (positions(b, 2 * radius, 0, 1) - (radius - 1)).cast(places->type);
  return places.like(b.unsqueeze(places.apply(ScalarOp::Floor), places->rank())) + offsets;
}

Value sample(Builder& b, Value x, const std::vector<Formula>& places, const Filter& filter, Beyond beyond) {
  const Dims shape = b.shape_of(x), points = b.shape_of(places[0]);
  const Dim pixels = graph::product(subshape(shape, 0, x->rank() - 1));
  const bool blends = filter.kind != Filter::Kind::Nearest;
  // These are [images, points, taps so far, 1], and take in the taps of one axis after another.
  Formula pixel = positions(b, shape[0], 0, 4);
  Formula inside(b, b.scalar(1, DataType::Bool)), weight(b, b.scalar(1, x->type));
  Dims taps = joined(points, {1, 1});
  for (std::size_t axis = 0; axis < places.size(); ++axis) {
    const Formula place(b, b.unsqueeze(places[axis], 2));
    const Formula near = blends ? neighbours(b, place, filter.radius())
                                : place.like(b.unsqueeze(place.apply(ScalarOp::Round), 3));
    const Formula index = brought_inside(near.cast(DataType::Int64), shape[axis + 1], beyond);
    taps[2] = taps[2] * near->shape.back();
    pixel = pixel.like(b.reshape(pixel * shape[axis + 1] + index, taps));
    inside = inside.like(b.reshape(inside & (index >= 0) & (index < shape[axis + 1]), taps));
    if (!blends) continue;
    weight = weight.like(b.reshape(weight * filter.weight(near - b.unsqueeze(place, 3)).cast(x->type), taps));
  }
  Value rows = b.reshape(x, {pixels, shape.back()});
  if (beyond == Beyond::Zeros) {
    rows = pad_axis(b, rows, 0, 0, 1, b.scalar(0, x->type));
    pixel = where(inside, pixel, pixels);
  }
  const Value values = b.gather(rows, b.squeeze(pixel, 3), 0);
  return b.squeeze(blends ? b.reduce(Combine::Sum, weight * values, {2}) : values, 2);
}

}  // namespace kaon::onnx
