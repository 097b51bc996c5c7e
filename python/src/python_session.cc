#include "python_session.h"

#include <array>
#include <cstddef>
#include <memory_resource>
#include <utility>

#include "arguments.h"
#include "interruptions.h"

namespace kaon::python {
namespace {

// Holds the bookkeeping of a call with up to about twenty tensors; more spill to the heap.
constexpr std::size_t kStackBytes = 4096;

std::vector<ArrayType> types_of(const std::vector<TensorInfo>& tensors) {
  std::vector<ArrayType> types;
  types.reserve(tensors.size());
  for (const TensorInfo& tensor : tensors) types.emplace_back(tensor);
  return types;
}

}  // namespace

PythonSession::PythonSession(Session session)
    : session_(std::move(session)),
      inputs_(all_inputs(session_)),
      input_types_(types_of(inputs_)),
      output_types_(types_of(session_.outputs())) {}

nb::list PythonSession::run(nb::handle output_names, nb::handle input_feed, nb::handle run_options) const {
  std::array<std::byte, kStackBytes> stack;
  std::pmr::monotonic_buffer_resource memory(stack.data(), stack.size());
  const std::pmr::vector<std::size_t> selected = select_outputs(output_names, session_.outputs(), &memory);
  const Feed feed(input_feed, inputs_, input_types_, &memory);
  ArrayAllocator outputs(output_types_.size(), &memory);
  unlocked([&] { session_.run(feed.inputs(), outputs); }, run_options);
  return arrays_of(outputs, selected);
}

nb::list PythonSession::arrays_of(ArrayAllocator& outputs, std::span<const std::size_t> selected) const {
  nb::list arrays;
  for (const std::size_t output : selected) arrays.append(outputs.array(output, output_types_[output]));
  return arrays;
}

}  // namespace kaon::python
