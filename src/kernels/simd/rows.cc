#include "kernels/rows.h"

#include <algorithm>

#include "kernels/simd/fold.h"
#include "kernels/simd/math.h"
#include "kernels/simd/simd.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

using std::int64_t;

// As many rows as share the sums of their lanes, and as stay in L1 from one pass over them to the next.
HWY_INLINE int64_t rows_in_flight(int64_t columns) {
  constexpr int64_t kElements = 4096;
  return columns * kLanes <= kElements ? kLanes : std::clamp<int64_t>(kElements / columns, 1, kLanes);
}

template <Combine kCombine>
HWY_INLINE Vector fold_elements(Rows<const float> x, int64_t rows, int64_t columns) {
  return fold_rows<kCombine>(rows, columns,
                             [&](Vector so_far, int64_t row, int64_t column, int64_t lanes) KAON_LAMBDA {
                               return combine<kCombine>(so_far, load(x.row(row) + column, lanes));
                             });
}

template <bool kCentered>
void normalize_as(const Normalization how, Rows<const float> all, Rows<float> result, int64_t rows,
                  int64_t columns) {
  const Vector share = splat(1.0F / static_cast<float>(columns));
  const Vector least = splat(how.rectify ? 0 : -kInfinity);
  const int64_t step = rows_in_flight(columns);
  for (int64_t first = 0; first < rows; first += step) {
    const int64_t count = std::min(step, rows - first);
    const Rows<const float> x{all.row(first), all.stride};
    float means[kLanes];
    float factors[kLanes];
    if constexpr (kCentered) store(hn::Mul(fold_elements<Combine::Sum>(x, count, columns), share), means);
    const auto deviation = [&](int64_t row, int64_t column, int64_t lanes) KAON_LAMBDA {
      const Vector value = load(x.row(row) + column, lanes);
      return kCentered ? hn::Sub(value, splat(means[row])) : value;
    };
    const Vector squares = fold_rows<Combine::Sum>(
        count, columns, [&](Vector sum, int64_t row, int64_t column, int64_t lanes) KAON_LAMBDA {
          const Vector value = deviation(row, column, lanes);
          return fma(value, value, sum);
        });
    store(hn::Div(splat(1), hn::Sqrt(fma(squares, share, splat(how.epsilon)))), factors);
    for (int64_t row = 0; row < count; ++row) {
      const Vector factor = splat(factors[row]);
      write_row(result.row(first + row), columns, [&](int64_t column, int64_t lanes) KAON_LAMBDA {
        Vector normal = hn::Mul(deviation(row, column, lanes), factor);
        if (how.scale != nullptr)
          normal = fma(normal, load(how.scale + column, lanes), load(how.shift + column, lanes));
        return at_least(normal, least);
      });
    }
  }
}

void normalize(const Normalization& how, Rows<const float> x, Rows<float> result, int64_t rows,
               int64_t columns) {
  (how.centered ? normalize_as<true> : normalize_as<false>)(how, x, result, rows, columns);
}

void softmax(UndefinedRow undefined_row, Rows<const float> all, Rows<float> result, int64_t rows,
             int64_t columns) {
  const int64_t step = rows_in_flight(columns);
  for (int64_t first = 0; first < rows; first += step) {
    const int64_t count = std::min(step, rows - first);
    const Rows<const float> x{all.row(first), all.stride};
    float highest[kLanes];
    float factors[kLanes];
    store(fold_elements<Combine::Max>(x, count, columns), highest);
    const Vector totals = fold_rows<Combine::Sum>(
        count, columns, [&](Vector sum, int64_t row, int64_t column, int64_t lanes) KAON_LAMBDA {
          const Vector weight =
              exp_nonpositive(hn::Sub(load(x.row(row) + column, lanes), splat(highest[row])));
          store(weight, result.row(first + row) + column, lanes);
          return hn::Add(sum, weight);
        });
    store(hn::Div(splat(1), totals), factors);
    for (int64_t row = 0; row < count; ++row) {
      float* weights = result.row(first + row);
      const bool masked = highest[row] == kIdentity<Combine::Max>;
      if (undefined_row == UndefinedRow::Zero ? std::isnan(factors[row])
                                              : undefined_row != UndefinedRow::NaN && masked) {
        std::fill_n(weights, columns, 0.0F);
        continue;
      }
      const Vector factor = splat(factors[row]);
      write_row(weights, columns, [&](int64_t column, int64_t lanes) KAON_LAMBDA {
        return hn::Mul(load(weights + column, lanes), factor);
      });
    }
  }
}

void multiply_narrow(const Product& given) {
  const Product product = given;
  for (int64_t first = 0; first < product.rows; first += kLanes) {
    const int64_t count = std::min(kLanes, product.rows - first);
    for (int64_t output = 0; output < product.columns; ++output) {
      const float* weights = product.b.row(output);
      Vector sums = fold_rows<Combine::Sum>(
          count, product.depth, [&](Vector sum, int64_t row, int64_t k, int64_t lanes) KAON_LAMBDA {
            return fma(load(product.a.row(first + row) + k, lanes), load(weights + k, lanes), sum);
          });
      sums = hn::Add(sums, splat(product.start.data[output]));
      if (product.addend.data != nullptr) {
        float addends[kLanes] = {};
        for (int64_t row = 0; row < count; ++row) addends[row] = product.addend.row(first + row)[output];
        sums = hn::Add(sums, load(addends));
      }
      if (product.rectify) sums = at_least(sums, splat(0));
      store_strided(sums, product.result.row(first) + output, product.result.stride, count);
    }
  }
}

template <Combine kCombine>
struct ReduceRows {
  static void run(Rows<const float> x, Rows<float> result, int64_t rows, int64_t columns) {
    for (int64_t first = 0; first < rows; first += kLanes) {
      const int64_t count = std::min(kLanes, rows - first);
      store_strided(fold_elements<kCombine>({x.row(first), x.stride}, count, columns), result.row(first),
                    result.stride, count);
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
      KAON_UNROLL
      for (Vector& part : folded) part = splat(kIdentity<kCombine>);
      for (int64_t row = 0; row < rows; ++row) {
        KAON_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          folded[v] = combine<kCombine>(folded[v], load(x.row(row) + first + v * kLanes));
        }
      }
      KAON_UNROLL
      for (int v = 0; v < kVectors; ++v) store(folded[v], result + first + v * kLanes);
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
                                       reduce<ReduceColumns, float*>, multiply_narrow};
  return kKernels;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
