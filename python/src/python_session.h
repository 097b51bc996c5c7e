#pragma once

#include <nanobind/nanobind.h>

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
  nb::list run(nb::handle output_names, nb::handle input_feed) const;

 private:
  Session session_;
  std::vector<ArrayType> input_types_;
  std::vector<ArrayType> output_types_;
};

}  // namespace kaon::python
