// The arguments of a run. Everything needs the GIL.
#pragma once

#include <memory_resource>
#include <span>
#include <vector>

#include "arrays.h"

namespace kaon::python {

// All that a call may feed.
std::vector<TensorInfo> all_inputs(const Session& session);

// The inputs of one call, from a mapping of names to arrays.
class Feed {
 public:
  Feed(nb::handle mapping, const std::vector<TensorInfo>& declared, std::span<const ArrayType> types,
       std::pmr::memory_resource* memory);

  // Needs no GIL.
  std::span<const Input> inputs() const { return inputs_; }

 private:
  // The inputs borrow from objects that another thread could drop from the mapping during the run.
  std::pmr::vector<nb::object> held_;
  std::vector<Tensor> strings_;
  std::pmr::vector<Input> inputs_;
};

// As in onnxruntime, no names means every output.
std::pmr::vector<std::size_t> select_outputs(nb::handle names, const std::vector<TensorInfo>& outputs,
                                             std::pmr::memory_resource* memory);

}  // namespace kaon::python
