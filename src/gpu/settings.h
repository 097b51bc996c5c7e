#pragma once

#include <memory>

#include "cpu/crew.h"
#include "gpu/driver.h"
#include "gpu/kernel_cache.h"
#include "kaon/session.h"

namespace kaon::gpu {

// How a graph is compiled for a device.
struct Settings {
  // Which products take 16-bit operands.
  enum class Halves : std::uint8_t { None, OfTheModel, All };
  // Whether those use the matrix units.
  enum class Units : std::uint8_t { IfTheyAgree, Always, Never };

  std::shared_ptr<Device> device;
  KernelCache cache;
  Logger log;
  // For what is left to the CPU. The threads also compile.
  kernels::Isa isa;
  cpu::Threads threads{};
  Halves halves = Halves::None;
  Units units = Units::IfTheyAgree;
  bool fuse = true;
  bool cpu_fallback = true;
};

}  // namespace kaon::gpu
