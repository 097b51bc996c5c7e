#pragma once

#include <functional>

namespace kaon {

// Calls task(0) to task(count - 1) on whatever threads are free, and returns when all have returned.
// The tasks throw nothing, and also finish if they are called one after another.
using ParallelFor = std::function<void(int count, const std::function<void(int)>& task)>;

}  // namespace kaon
