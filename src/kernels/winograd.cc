// Works through blocks of tiles: to the points, one product for each point, and back.
#include "kernels/winograd.h"

#include <algorithm>
#include <cmath>

#include "kernels/matmul.h"
#include "kernels/unfolded.h"
#include "kernels/winograd_transforms.h"

namespace kaon::kernels {
namespace {

// Between the two transforms of a tile, pieces of lines this long wait in L1.
constexpr std::int64_t kPiece = 64;
constexpr std::int64_t kHalfwayFloats = kMaxPoints * kMaxPoints * kPiece;

// The pixels at a time of a tile that is computed without the transforms.
constexpr std::int64_t kPlainRows = 24;

struct Blocking {
  Blocking(const Convolution& job, const WinogradLayout& layout) {
    constexpr std::int64_t kL2Floats = 220 << 10, kLeastRows = 12, kStreamingRows = 96, kRowUnit = 6;
    tiles = share_of_tiles(job, layout.tiles_per_image());
    input_row = layout.groups * layout.channels * layout.abreast * layout.line.stride;
    output_row = layout.groups * layout.columns;
    const std::int64_t row_floats = std::max(input_row, output_row);

    // A block shares L2 with the weights if it can. Otherwise it has rows enough to pay for streaming them.
    const std::int64_t room = kL2Floats - layout.groups * layout.group_weights();
    std::int64_t rows = std::min(room, kL2Floats / 3) / (layout.points() * row_floats);
    rows = std::max(rows, std::min(room / (layout.points() * row_floats), 2 * kLeastRows));
    if (rows < kLeastRows) rows = kStreamingRows;
    const std::int64_t count = std::max<std::int64_t>(tiles.size(), 1);
    block = even_part(count, divide_up(rows, layout.tile_rows));
    if (layout.tile_rows == 1) block = std::min(count, round_up(block, kRowUnit));
    // Odd in cache lines, so that a tile's points fall into different sets.
    slot = (divide_up(block * layout.tile_rows * row_floats, kColumnPadding) | 1) * kColumnPadding;
    bias_floats = round_up(layout.useful_rows * output_row, kColumnPadding);
  }

  Span tiles;
  std::int64_t block;                  // tiles
  std::int64_t input_row, output_row;  // floats from one row of a product to the next
  std::int64_t slot;                   // floats for one point of a block
  std::int64_t bias_floats;
};

struct Tile {
  std::int64_t image, outer, inner, segment;
};

// The inputs of point p lie in slot p + 1, and its product goes to slot p, which is still in L1.
class Winograd {
 public:
  Winograd(Isa isa, const Convolution& job, float* scratch)
      : isa_(isa),
        job_(job),
        layout_(job.shape, job.algorithm),
        blocking_(job, layout_),
        transforms_(winograd_kernels(isa)),
        move_(move_kernels(isa)),
        matmul_(matmul_kernels(isa)),
        halfway_(scratch),
        bias_(scratch + kHalfwayFloats),
        slots_(bias_ + blocking_.bias_floats),
        counts_{0, layout_.outer.tiles(), layout_.inner.tiles(), layout_.segments} {
    const std::int64_t filters = layout_.groups * layout_.filters;
    move_.copy({job.bias, 0}, {bias_, filters}, layout_.useful_rows * layout_.abreast, filters);
  }

  void run() {
    const std::int64_t start = blocking_.tiles.begin, lines = start / counts_.segment;
    Tile next{lines / counts_.inner / counts_.outer, lines / counts_.inner % counts_.outer,
              lines % counts_.inner, start % counts_.segment};
    for (std::int64_t first = start; first < blocking_.tiles.end; first += blocking_.block) {
      const std::int64_t count = std::min(blocking_.block, blocking_.tiles.end - first);
      Tile tile = next;
      for (std::int64_t i = 0; i < count; ++i, advance(next)) {
        read_tile(next, slots_ + blocking_.slot + i * layout_.tile_rows * blocking_.input_row);
      }
      multiply((count - 1) * layout_.tile_rows + layout_.useful_rows);
      for (std::int64_t i = 0; i < count; ++i, advance(tile)) {
        const float* points = slots_ + i * layout_.tile_rows * blocking_.output_row;
        is_finite(points) ? write_tile(tile, points) : compute_plainly(tile);
      }
    }
  }

 private:
  void advance(Tile& tile) const {
    if (++tile.segment < counts_.segment) return;
    tile.segment = 0;
    if (++tile.inner < counts_.inner) return;
    tile.inner = 0;
    if (++tile.outer < counts_.outer) return;
    tile.outer = 0;
    ++tile.image;
  }

  void clear(float* points, std::int64_t length) const {
    constexpr float kZero = 0;
    if (length > 0) move_.copy({&kZero, 0, 0}, {points, blocking_.slot}, layout_.points(), length);
  }

  void read_tile(const Tile& tile, float* points) const {
    const TransformedAxis &outer = layout_.outer, &inner = layout_.inner;
    const WindowAxis& line = layout_.line;
    const std::int64_t channels = layout_.groups * layout_.channels, stride = job_.x.stride;
    const std::int64_t width = layout_.tile_rows * layout_.abreast * line.stride;
    const std::int64_t top = tile.outer * outer.tile_outputs(), left = tile.inner * inner.tile_outputs();
    const std::int64_t start = tile.segment * layout_.useful_rows * layout_.abreast;
    const std::int64_t a = outer.origin(top), b = inner.origin(left), c = line.origin(start);
    const Span as = outer.inputs_inside(top, outer.points), bs = inner.inputs_inside(left, inner.points);
    const Span cs = as.size() > 0 && bs.size() > 0 ? line.inputs_inside(start, width) : Span{};
    clear(points, cs.begin * channels);
    clear(points + cs.end * channels, (width - cs.end) * channels);

    const std::int64_t first =
        ((tile.image * outer.inputs + a + as.begin) * inner.inputs + b + bs.begin) * line.inputs + c;
    const std::int64_t step = line.inputs * stride, slot = blocking_.slot;
    const std::int64_t together = stride == channels ? cs.size() : 1, length = together * channels;
    const auto along_inner = transforms_.to_points[inner.points / 2];
    for (std::int64_t pixel = cs.begin; pixel < cs.end; pixel += together) {
      const float* source = job_.x.row(first + pixel);
      float* target = points + pixel * channels;
      if (outer.points == 1) {
        along_inner({{source, step}, bs, {target, slot}, 1, length});
        continue;
      }
      for (std::int64_t at = 0; at < length; at += kPiece) {
        const std::int64_t piece = std::min(kPiece, length - at), row = inner.points * kPiece;
        transforms_.to_points[outer.points / 2](
            {{source + at, inner.inputs * step, step}, as, {halfway_, row, kPiece}, bs.size(), piece});
        along_inner(
            {{halfway_, kPiece, row}, bs, {target + at, slot, inner.points * slot}, outer.points, piece});
      }
    }
  }

  void multiply(std::int64_t rows) const {
    const std::int64_t point_weights = packed_size(layout_.depth, layout_.columns);
    Product product{.rows = rows, .depth = layout_.depth, .columns = layout_.columns};
    for (std::int64_t point = 0; point < layout_.points(); ++point) {
      float* slot = slots_ + point * blocking_.slot;
      for (std::int64_t group = 0; group < layout_.groups; ++group) {
        product.a = {slot + blocking_.slot + group * layout_.channels, blocking_.input_row};
        product.b = {job_.weights + (group * layout_.points() + point) * point_weights, Product::kPacked};
        product.result = {slot + group * layout_.columns, blocking_.output_row};
        matmul_.multiply(product);
      }
    }
  }

  // The transforms would spread a NaN over the tile, and turn an infinity into one. Along an axis the first,
  // the second and the last point between them take in every input, as any one filter does every channel.
  bool is_finite(const float* points) const {
    const int outer = layout_.outer.points, inner = layout_.inner.points;
    const auto after = [](int point, int count) { return point == 1 ? count - 1 : point + 1; };
    bool finite = true;
    for (int i = 0; i < outer; i = after(i, outer)) {
      for (int j = 0; j < inner; j = after(j, inner)) {
        const float* products = points + (i * inner + j) * blocking_.slot;
        for (std::int64_t row = 0; row < layout_.useful_rows * layout_.groups; ++row) {
          finite &= std::isfinite(products[row * layout_.columns]);
        }
      }
    }
    return finite;
  }

  [[gnu::cold]] void compute_plainly(const Tile& tile) const {
    const TransformedAxis &outer = layout_.outer, &inner = layout_.inner;
    const std::int64_t width = layout_.useful_rows * layout_.abreast, step = layout_.line.outputs;
    const auto part = [](std::int64_t index, std::int64_t size, std::int64_t end) {
      return Span{index * size, std::min((index + 1) * size, end)};
    };
    const Span as = part(tile.outer, outer.tile_outputs(), outer.outputs),
               bs = part(tile.inner, inner.tile_outputs(), inner.outputs),
               cs = part(tile.segment, width, step);
    Convolution plain = job_;
    plain.weights += layout_.groups * layout_.group_weights();
    for (std::int64_t a = as.begin; a < as.end; ++a) {
      const std::int64_t line = (tile.image * outer.outputs + a) * inner.outputs;
      for (std::int64_t b = bs.begin; b < bs.end; ++b) {
        for (std::int64_t c = cs.begin; c < cs.end; c += kPlainRows) {
          plain.rows = {(line + b) * step + c, (line + b) * step + std::min(c + kPlainRows, cs.end)};
          plain.result.data = job_.result.row(plain.rows.begin - job_.rows.begin);
          if (job_.addend.data != nullptr)
            plain.addend.data = job_.addend.row(plain.rows.begin - job_.rows.begin);
          convolve_unfolded(isa_, plain, false, slots_ + (layout_.points() + 1) * blocking_.slot);
        }
      }
    }
  }

  void write_tile(const Tile& tile, const float* points) const {
    const TransformedAxis &outer = layout_.outer, &inner = layout_.inner;
    const std::int64_t filters = layout_.groups * layout_.filters, slot = blocking_.slot;
    const std::int64_t width = layout_.useful_rows * layout_.abreast, step = layout_.line.outputs;
    const std::int64_t a = tile.outer * outer.tile_outputs(), b = tile.inner * inner.tile_outputs();
    const std::int64_t c = tile.segment * width, pixels = std::min(width, step - c);
    const std::int64_t first =
        ((tile.image * outer.outputs + a) * inner.outputs + b) * step + c - job_.rows.begin;
    const Rows<const float> addend = job_.addend;
    const Rows<float> result = job_.result;
    const bool adjoin = result.stride == filters && (addend.data == nullptr || addend.stride == filters);
    const std::int64_t together = adjoin ? pixels : 1, length = together * filters;
    const std::int64_t row = inner.points * kPiece, piece = outer.points == 1 ? length : kPiece;

    FromPoints last{.source = {halfway_, kPiece, row},
                    .outputs = inner.tile_outputs(),
                    .wanted = std::min(inner.tile_outputs(), inner.outputs - b),
                    .target = {nullptr, step * result.stride, inner.outputs * step * result.stride},
                    .sets = std::min(outer.tile_outputs(), outer.outputs - a),
                    .length = 0,
                    .addend = {nullptr, step * addend.stride, inner.outputs * step * addend.stride},
                    .rectify = job_.rectify};
    for (std::int64_t pixel = 0; pixel < pixels; pixel += together) {
      for (std::int64_t at = 0; at < length; at += piece) {
        const float* source = points + pixel * filters + at;
        last.length = std::min(piece, length - at);
        if (outer.points == 1) {
          last.source = {source, slot};
        } else {
          transforms_.from_points[outer.points / 2]({{source, inner.points * slot, slot},
                                                     outer.tile_outputs(),
                                                     last.sets,
                                                     {halfway_, row, kPiece},
                                                     inner.points,
                                                     last.length});
        }
        last.bias = bias_ + at;
        last.target.data = result.row(first + pixel) + at;
        if (addend.data != nullptr) last.addend.data = addend.row(first + pixel) + at;
        transforms_.from_points[inner.points / 2](last);
      }
    }
  }

  Isa isa_;
  const Convolution& job_;
  WinogradLayout layout_;
  Blocking blocking_;
  const WinogradKernels& transforms_;
  const MoveKernels& move_;
  const MatMulKernels& matmul_;
  float* halfway_;
  float* bias_;  // repeated along a segment
  float* slots_;
  Tile counts_;
};

}  // namespace

std::int64_t winograd_scratch_size(const Convolution& job) {
  const WinogradLayout layout(job.shape, job.algorithm);
  const Blocking blocking(job, layout);
  Convolution plain = job;
  plain.rows = {0, kPlainRows};
  return kHalfwayFloats + blocking.bias_floats + (layout.points() + 1) * blocking.slot +
         unfolded_scratch_size(plain);
}

void convolve_winograd(Isa isa, const Convolution& job, float* scratch) { Winograd(isa, job, scratch).run(); }

}  // namespace kaon::kernels
