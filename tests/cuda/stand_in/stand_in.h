// A stand-in for NVIDIA's driver library. It records every call, and runs on the CPU the kernels that come
// from the stand-in for NVRTC. A kernel that touches memory which is misaligned or not allocated ends the
// process.
//
// Devices 0, 1 and 2 are sm_90, sm_80 and sm_75 with 132 multiprocessors. Device 3 is an sm_90 with two, so
// that small tensors get the large tiles. Device 4 is the same with faulty matrix units.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace kaon::stand_in {

// The names of the functions called since the last time, but for those that push and pop a context.
std::vector<std::string> take_calls();
// The stream of each graph launched since the last time.
std::vector<void*> take_launches();
// The next call of this function returns the error.
void fail_next(const std::string& function, int error);
std::size_t live_allocations();
// Of the calling thread.
std::size_t pushed_contexts();

}  // namespace kaon::stand_in
#pragma GCC visibility pop
