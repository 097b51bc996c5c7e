#pragma once

#include "base/fail.h"

namespace kaon {

// Checks an argument that came through a C interface.
template <class T>
T* required(T* pointer) {
  if (pointer == nullptr) invalid_argument("an argument is null");
  return pointer;
}

}  // namespace kaon
