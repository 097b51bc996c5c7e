#pragma once

#include <cstdint>

namespace kaon::test {

// How often the program has called operator new, which the tests replace.
std::int64_t allocations();

}  // namespace kaon::test
