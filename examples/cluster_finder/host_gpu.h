// What an experiment's framework owns: a device, a stream for each lane, and memory.
#pragma once

#include <kaon/kaon.h>

#include <cstddef>

namespace host_gpu {

// Opens the device, and points the options at it.
void open(kaon::SessionOptions& options);
void* make_stream();
// Device memory, which lasts to the end of the program.
std::byte* allocate(std::size_t bytes);
// These return when the copy is done.
void write(void* device, const void* host, std::size_t bytes);
void read(void* host, const void* device, std::size_t bytes);

}  // namespace host_gpu
