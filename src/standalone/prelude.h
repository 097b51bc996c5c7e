// All that a generated source includes. None of it lets the compiler compute with floats, so the flags that
// it is compiled with cannot change a result.
#pragma once

#include <bit>
#include <initializer_list>
#include <memory>
#include <utility>

#include "base/forest.h"
#include "host/operations.h"
#include "standalone/formula.h"
#include "standalone/model.h"
#include "standalone/run.h"

namespace kaon::standalone {

namespace op = graph::op;

// Stands for an attribute that each run works out. Routines take its value from the step's sizes.
graph::Dim varying();

template <class T>
std::shared_ptr<const T> share(T&& value) {
  return std::make_shared<const T>(std::forward<T>(value));
}

// Throws InvalidArgument, with `{}` replaced by each size in turn.
[[noreturn]] void reject(const char* subject, std::string_view complaint,
                         std::initializer_list<std::int64_t> sizes);

}  // namespace kaon::standalone
