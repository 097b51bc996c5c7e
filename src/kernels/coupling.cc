#include "kernels/coupling.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/matrix.h"

namespace kaon::kernels {
namespace {

constexpr int kMaxSweeps = 100;
constexpr float kTolerance = 0.005F;

// The matrix Q for which p'Qp is the sum over pairs of (r_ji p_i - r_ij p_j)^2. Returns the next row's pairs.
const float* fill_form(const float* pairs, std::int64_t classes, Rows<float> form) {
  std::fill_n(form.data, classes * classes, 0.F);
  for (std::int64_t i = 0; i < classes; ++i) {
    for (std::int64_t j = i + 1; j < classes; ++j) {
      const float wins = *pairs++, loses = 1 - wins;
      form.row(i)[i] += loses * loses;
      form.row(j)[j] += wins * wins;
      form.row(i)[j] = form.row(j)[i] = -wins * loses;
    }
  }
  return pairs;
}

// Minimises p'Qp over distributions, one class at a time. At the minimum each element of Qp equals it.
void minimise(Rows<float> form, std::int64_t classes, float* p, float* slopes) {
  std::fill_n(p, classes, 1 / static_cast<float>(classes));
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    for (std::int64_t i = 0; i < classes; ++i)
      slopes[i] = std::inner_product(p, p + classes, form.row(i), 0.F);
    float value = std::inner_product(p, p + classes, slopes, 0.F);
    const auto is_off = [&](float slope) {
      return std::abs(slope - value) >= kTolerance / static_cast<float>(classes);
    };
    if (std::none_of(slopes, slopes + classes, is_off)) return;
    for (std::int64_t i = 0; i < classes; ++i) {
      const float change = (value - slopes[i]) / form.row(i)[i], total = 1 + change;
      value = (value + change * (change * form.row(i)[i] + 2 * slopes[i])) / total / total;
      p[i] += change;
      for (std::int64_t j = 0; j < classes; ++j) {
        slopes[j] = (slopes[j] + change * form.row(i)[j]) / total;
        p[j] /= total;
      }
    }
  }
}

}  // namespace

void couple_pairs(const float* pairs, float* probabilities, std::int64_t rows, std::int64_t classes,
                  float* scratch) {
  const Rows<float> form{scratch + classes, classes};
  for (std::int64_t row = 0; row < rows; ++row) {
    pairs = fill_form(pairs, classes, form);
    minimise(form, classes, probabilities + row * classes, scratch);
  }
}

}  // namespace kaon::kernels
