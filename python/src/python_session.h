#pragma once

#include <nanobind/nanobind.h>

#include <span>
#include <vector>

#include "arrays.h"
#include "kaon/session.h"

namespace kaon::python {

// A session that runs on NumPy arrays. It is the base class of kaon.InferenceSession.
class PythonSession {
 public:
  explicit PythonSession(Session session);

  const Session& session() const { return session_; }

  // onnxruntime's InferenceSession.run. The GIL is released while the model runs.
  nb::list run(nb::handle output_names, nb::handle input_feed, nb::handle run_options) const;
  // The results of `run` for each of several feeds.
  nb::list run_feeds(nb::handle output_names, const nb::iterable& feeds, nb::handle run_options) const;
  // `values` maps each input to the elements of all events, end to end, and `shapes` has a matrix for each,
  // with a row for an event. Returns each output's index, elements and shapes.
  nb::list run_columns(nb::handle output_names, nb::handle values, const nb::iterable& shapes,
                       nb::handle run_options) const;

 private:
  nb::list arrays_of(ArrayAllocator& outputs, std::span<const std::size_t> selected) const;

  Session session_;
  std::vector<TensorInfo> inputs_;  // with the overridable initializers
  std::vector<ArrayType> input_types_;
  std::vector<ArrayType> output_types_;
};

}  // namespace kaon::python
