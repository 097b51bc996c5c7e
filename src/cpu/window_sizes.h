#pragma once

#include "kernels/window.h"
#include "plan/plan.h"

namespace kaon::cpu {

// The window of a step from plan::add_window_task. `value` reads a register.
template <class Read>
kernels::Window read_window(const plan::Registers& sizes, const Read& value) {
  kernels::Window window;
  const plan::Register* next = sizes.data();
  for (kernels::WindowAxis& axis : window) {
    axis = {value(*next++), value(*next++), value(*next++), value(*next++), value(*next++), value(*next++)};
  }
  return window;
}

}  // namespace kaon::cpu
