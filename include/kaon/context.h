#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>

#include "kaon/device.h"
#include "kaon/export.h"
#include "kaon/session.h"
#include "kaon/tensor.h"

namespace kaon {

// The caller's memory for one output. It may be larger than the output; a run sets the shape.
class OutputBuffer {
 public:
  OutputBuffer(DataType type, void* data, std::size_t capacity)
      : data_(data), capacity_(capacity), type_(type) {}
  // From a vector, an array or a span.
  template <class Container>
    requires requires(Container& values) { values.size(); }
  explicit OutputBuffer(Container& values)
      : OutputBuffer(data_type_of<typename Container::value_type>(), values.data(), values.size()) {}

  // What the last run wrote.
  TensorView view() const { return {type_, data_, shape_}; }

 private:
  friend class CallerBuffers;
  void* data_;
  std::size_t capacity_;  // in elements
  Shape shape_{0};
  DataType type_;
};

// Is told how a run ended: null, or its error. It throws nothing, and does not destroy what ran.
using Completion = std::function<void(const std::exception_ptr& failure)>;

// One thread's scratch memory for a session, which it keeps alive. Once it has seen its largest sizes,
// a run takes no lock and makes no heap allocation. It frees what a hundred runs in a row have mostly left
// unused. It serves one call at a time.
class KAON_API Context {
 public:
  explicit Context(const Session& session);
  Context(Context&& other) noexcept;
  Context& operator=(Context&& other) noexcept;
  ~Context();

  // Writes into the caller's buffers, one per output in the model's order.
  void run(std::span<const Input> inputs, std::span<OutputBuffer> outputs);
  void run(std::span<const Input> inputs, OutputAllocator& outputs);
  // Returns views of the context's own memory, valid until its next run.
  std::span<const TensorView> run(std::span<const Input> inputs);
  std::span<const TensorView> run(std::initializer_list<Input> inputs) {
    return run(std::span(inputs.begin(), inputs.size()));
  }

  // Returns at once. A thread of the context's does such runs in order, and calls `done` after each. Until
  // the last has been called the tensors and buffers must last, and the context takes no other kind of run.
  // Its destructor waits for them.
  void run_async(std::span<const Input> inputs, std::span<OutputBuffer> outputs, Completion done);

  // Any thread may call these. Between them, a run that is in a Loop or a Scan, or gets to one, throws
  // ErrorCode::Cancelled before the next iteration.
  void cancel() noexcept;
  void resume() noexcept;

  // The scratch memory held now, on the session's device.
  std::size_t scratch_bytes() const;
  // Of the last run, on a GPU.
  Traffic traffic() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace kaon
