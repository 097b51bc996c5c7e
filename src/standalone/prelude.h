// All that a generated source includes. None of it computes with floats, so the flags that it is compiled
// with cannot change a result.
#pragma once

#include <bit>
#include <initializer_list>
#include <memory>
#include <utility>

#include "base/forest.h"
#include "host/operations.h"
#include "standalone/run.h"

namespace kaon::standalone {

namespace op = graph::op;

// Records a formula. Its routine turns the terms into precompiled vector loops.
class Formula {
 public:
  using Term = int;

  Term operand(int position, DataType type);
  Term literal(std::uint64_t bits, DataType type);
  Term apply(ScalarOp op, std::initializer_list<Term> arguments, DataType type);
  // The last term is the result.
  graph::Expression take() { return std::move(expression_); }

 private:
  graph::Expression expression_;
};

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
