#include "kernels/rows.h"

#include <algorithm>

#include "kernels/simd/fold.h"
#include "kernels/simd/math.h"
#include "kernels/simd/simd.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

using std::int64_t;

// Each pass over a row ends in a long chain of dependent steps. Passes go over this many rows in turn,
// so that the chains overlap.
constexpr int64_t kRowsInFlight = 8;

struct Elements {
  const float* row;
  HWY_INLINE Vector operator()(int64_t column, int64_t lanes) const { return load(row + column, lanes); }
};

void normalize(const Normalization& given, Rows<const float> x, Rows<float> result, int64_t rows,
               int64_t columns) {
  const Normalization how = given;
  const Vector share = splat(1.0F / static_cast<float>(columns));
  for (int64_t first = 0; first < rows; first += kRowsInFlight) {
    const int64_t count = std::min(kRowsInFlight, rows - first);
    float means[kRowsInFlight] = {};
    float factors[kRowsInFlight];
    for (int64_t i = 0; how.centered && i < count; ++i) {
      means[i] = hn::GetLane(hn::Mul(fold_row<Combine::Sum>(columns, Elements{x.row(first + i)}), share));
    }
    for (int64_t i = 0; i < count; ++i) {
      const Elements elements{x.row(first + i)};
      const Vector mean = splat(means[i]);
      const Vector squares = fold_row<Combine::Sum>(columns, [&](int64_t column, int64_t lanes) KAON_LAMBDA {
        const Vector deviation = hn::Sub(elements(column, lanes), mean);
        return hn::Mul(deviation, deviation);
      });
      factors[i] = 1.0F / std::sqrt(hn::GetLane(hn::Mul(squares, share)) + how.epsilon);
    }
    for (int64_t i = 0; i < count; ++i) {
      const Elements elements{x.row(first + i)};
      const Vector mean = splat(means[i]), factor = splat(factors[i]);
      write_row(result.row(first + i), columns, [&](int64_t column, int64_t lanes) KAON_LAMBDA {
        const Vector normal = hn::Mul(hn::Sub(elements(column, lanes), mean), factor);
        if (how.scale == nullptr) return normal;
        return fma(normal, load(how.scale + column, lanes), load(how.shift + column, lanes));
      });
    }
  }
}

void softmax(UndefinedRow undefined_row, Rows<const float> x, Rows<float> result, int64_t rows,
             int64_t columns) {
  for (int64_t first = 0; first < rows; first += kRowsInFlight) {
    const int64_t count = std::min(kRowsInFlight, rows - first);
    float highest[kRowsInFlight];
    float totals[kRowsInFlight];
    for (int64_t i = 0; i < count; ++i) {
      highest[i] = hn::GetLane(fold_row<Combine::Max>(columns, Elements{x.row(first + i)}));
    }
    for (int64_t i = 0; i < count; ++i) {
      const Elements scores{x.row(first + i)};
      float* weights = result.row(first + i);
      const Vector offset = splat(highest[i]);
      totals[i] = hn::GetLane(fold_row<Combine::Sum>(columns, [&](int64_t column, int64_t lanes) KAON_LAMBDA {
        const Vector weight = exp_nonpositive(hn::Sub(scores(column, lanes), offset));
        store(weight, weights + column, lanes);
        return weight;
      }));
    }
    for (int64_t i = 0; i < count; ++i) {
      float* weights = result.row(first + i);
      const bool masked = highest[i] == kIdentity<Combine::Max>;
      if (undefined_row == UndefinedRow::Zero ? std::isnan(totals[i])
                                              : undefined_row != UndefinedRow::NaN && masked) {
        std::fill_n(weights, columns, 0.0F);
        continue;
      }
      const Vector factor = splat(1.0F / totals[i]);
      write_row(weights, columns, [&](int64_t column, int64_t lanes) KAON_LAMBDA {
        return hn::Mul(load(weights + column, lanes), factor);
      });
    }
  }
}

template <Combine kCombine>
struct ReduceRows {
  static void run(Rows<const float> x, Rows<float> result, int64_t rows, int64_t columns) {
    for (int64_t row = 0; row < rows; ++row) {
      *result.row(row) = hn::GetLane(fold_row<kCombine>(columns, Elements{x.row(row)}));
    }
  }
};

template <Combine kCombine>
struct ReduceColumns {
  static void run(Rows<const float> x, float* result, int64_t rows, int64_t columns) {
    constexpr int kVectors = 4;
    int64_t first = 0;
    for (; first + kVectors * kLanes <= columns; first += kVectors * kLanes) {
      Vector folded[kVectors];
      KAON_UNROLL for (Vector& part : folded) part = splat(kIdentity<kCombine>);
      for (int64_t row = 0; row < rows; ++row) {
        KAON_UNROLL for (int v = 0; v < kVectors; ++v) {
          folded[v] = combine<kCombine>(folded[v], load(x.row(row) + first + v * kLanes));
        }
      }
      KAON_UNROLL for (int v = 0; v < kVectors; ++v) store(folded[v], result + first + v * kLanes);
    }
    write_row(result + first, columns - first, [&](int64_t column, int64_t lanes) KAON_LAMBDA {
      Vector folded = splat(kIdentity<kCombine>);
      for (int64_t row = 0; row < rows; ++row) {
        folded = combine<kCombine>(folded, load(x.row(row) + first + column, lanes));
      }
      return folded;
    });
  }
};

template <template <Combine> class Reduce, class Result>
void reduce(Combine how, Rows<const float> x, Result result, int64_t rows, int64_t columns) {
  switch (how) {
    case Combine::Product: Reduce<Combine::Product>::run(x, result, rows, columns); break;
    case Combine::Min: Reduce<Combine::Min>::run(x, result, rows, columns); break;
    case Combine::Max: Reduce<Combine::Max>::run(x, result, rows, columns); break;
    default: Reduce<Combine::Sum>::run(x, result, rows, columns);
  }
}

}  // namespace

const RowKernels& row_kernels() {
  static constexpr RowKernels kKernels{normalize, softmax, reduce<ReduceRows, Rows<float>>,
                                       reduce<ReduceColumns, float*>};
  return kKernels;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
