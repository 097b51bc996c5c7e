// Between the stand-in driver and a kernel that runs on it. A group's threads are coroutines.
#pragma once

#pragma GCC visibility push(default)
extern "C" {

unsigned stand_in_group();
unsigned stand_in_thread();
void stand_in_barrier();
// Gives each lane of a warp the `bytes` that all 32 have passed, one after another.
void stand_in_share(const void* mine, void* all, unsigned bytes);
void stand_in_check(unsigned long address, unsigned bytes);
bool stand_in_is_faulty();

void stand_in_run(void (*kernel)(const void*), const void* arguments, unsigned groups, unsigned threads);
}
#pragma GCC visibility pop
