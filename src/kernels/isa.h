#pragma once

#include <string_view>
#include <vector>

namespace kaon::kernels {

// Ordered by capability, so that a cap is a comparison.
enum class Isa { Scalar, Neon, Avx2, Avx512 };

std::string_view name_of(Isa isa);

// What this binary holds and this CPU runs, weakest first.
std::vector<Isa> available_isas();

// The best available instruction set not above `cap`. An empty name sets no cap; an unknown one throws.
Isa choose_isa(std::string_view cap);

}  // namespace kaon::kernels
