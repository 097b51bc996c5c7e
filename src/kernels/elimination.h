#pragma once

#include <cstdint>

namespace kaon::kernels {

// Gauss-Jordan elimination with partial pivoting, in place, on `count` dense matrices [A B] of `rows` by
// `columns`, with A square. B becomes the solution of A X = B. Writes the determinant of each A.
void eliminate(double* matrices, std::int64_t count, std::int64_t rows, std::int64_t columns,
               double* determinants);

}  // namespace kaon::kernels
