#include "kernels/elimination.h"

#include <algorithm>
#include <cmath>

#include "kernels/matrix.h"

namespace kaon::kernels {
namespace {

double eliminate_one(Rows<double> matrix, std::int64_t rows, std::int64_t columns) {
  double determinant = 1;
  for (std::int64_t step = 0; step < rows; ++step) {
    std::int64_t best = step;
    for (std::int64_t i = step + 1; i < rows; ++i) {
      if (std::abs(matrix.row(i)[step]) > std::abs(matrix.row(best)[step])) best = i;
    }
    double* const lead = matrix.row(step);
    if (best != step) std::swap_ranges(lead, lead + columns, matrix.row(best));
    const double pivot = lead[step];
    // After a pivot of zero the rest holds infinities.
    if (determinant != 0) determinant *= best != step ? -pivot : pivot;
    for (std::int64_t j = step + 1; j < columns; ++j) lead[j] /= pivot;
    for (std::int64_t i = 0; i < rows; ++i) {
      if (i == step) continue;
      double* const row = matrix.row(i);
      for (std::int64_t j = step + 1; j < columns; ++j) row[j] -= row[step] * lead[j];
    }
  }
  return determinant;
}

}  // namespace

void eliminate(double* matrices, std::int64_t count, std::int64_t rows, std::int64_t columns,
               double* determinants) {
  for (std::int64_t i = 0; i < count; ++i) {
    determinants[i] = eliminate_one({matrices + i * rows * columns, columns}, rows, columns);
  }
}

}  // namespace kaon::kernels
