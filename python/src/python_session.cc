#include "python_session.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory_resource>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>

#include "kaon/error.h"

namespace kaon::python {
namespace {

// Holds the bookkeeping of a call with up to about twenty tensors; more spill to the heap.
constexpr std::size_t kStackBytes = 4096;

[[noreturn]] void refuse(const std::string& expectation, nb::handle given) {
  throw Error(ErrorCode::InvalidArgument, expectation + ", not " + Py_TYPE(given.ptr())->tp_name);
}

// The view lives as long as `name`.
std::string_view text_of(nb::handle name) {
  if (!PyUnicode_Check(name.ptr())) refuse("the name of an input or output must be a str", name);
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(name.ptr(), &size);
  if (text == nullptr) nb::raise_python_error();
  return {text, static_cast<std::size_t>(size)};
}

// tensors.size() if none has the name.
std::size_t index_of(std::string_view name, const std::vector<TensorInfo>& tensors) {
  return std::ranges::find(tensors, name, &TensorInfo::name) - tensors.begin();
}

std::vector<ArrayType> types_of(const std::vector<TensorInfo>& tensors) {
  std::vector<ArrayType> types;
  types.reserve(tensors.size());
  for (const TensorInfo& tensor : tensors) types.emplace_back(tensor);
  return types;
}

nb::dict as_dict(nb::handle feed) {
  if (PyDict_Check(feed.ptr())) return nb::borrow<nb::dict>(feed);
  if (!nb::hasattr(feed, "keys")) refuse("input_feed must map input names to arrays", feed);
  nb::dict copy;
  copy.update(feed);
  return copy;
}

[[noreturn]] void refuse_output(std::string_view name, const std::vector<TensorInfo>& outputs) {
  std::string message = "unknown output '" + std::string(name) + "'; the model has";
  for (const TensorInfo& output : outputs) message.append(" '").append(output.name).append("'");
  throw Error(ErrorCode::InvalidArgument, message);
}

// As in onnxruntime, no names means every output.
std::pmr::vector<std::size_t> select(nb::handle names, const std::vector<TensorInfo>& outputs,
                                     std::pmr::memory_resource* memory) {
  std::pmr::vector<std::size_t> selected(memory);
  selected.reserve(outputs.size());
  if (!names.is_none()) {
    if (PyUnicode_Check(names.ptr()) || !nb::isinstance<nb::iterable>(names)) {
      refuse("output_names must be a list of names or None", names);
    }
    for (const nb::handle name : names) {
      selected.push_back(index_of(text_of(name), outputs));
      if (selected.back() == outputs.size()) refuse_output(text_of(name), outputs);
    }
  }
  if (selected.empty()) {
    selected.resize(outputs.size());
    std::iota(selected.begin(), selected.end(), 0);
  }
  return selected;
}

}  // namespace

PythonSession::PythonSession(Session session)
    : session_(std::move(session)),
      input_types_(types_of(session_.inputs())),
      output_types_(types_of(session_.outputs())) {}

nb::list PythonSession::run(nb::handle output_names, nb::handle input_feed) const {
  std::array<std::byte, kStackBytes> stack;
  std::pmr::monotonic_buffer_resource memory(stack.data(), stack.size());
  const std::pmr::vector<std::size_t> selected = select(output_names, session_.outputs(), &memory);

  // The inputs borrow from objects that another thread could drop from the dict during the run.
  const nb::dict feed = as_dict(input_feed);
  std::pmr::vector<nb::object> held(&memory);
  std::pmr::vector<Input> inputs(&memory);
  std::vector<Tensor> strings;
  held.reserve(2 * feed.size());
  inputs.reserve(feed.size());
  for (const auto [key, value] : feed) {
    const std::string_view name = text_of(held.emplace_back(nb::borrow(key)));
    const std::size_t index = index_of(name, session_.inputs());
    TensorView& tensor = inputs.emplace_back(Input{name}).tensor;
    if (index == input_types_.size()) continue;  // the session reports the unknown name
    const ArrayType& type = input_types_[index];
    const nb::handle array = held.emplace_back(as_dense_array(value, type, name));
    tensor = type.element == DataType::String ? TensorView(strings.emplace_back(strings_of(array)))
                                              : view_of(array, type.element);
  }

  ArrayAllocator outputs(output_types_.size(), &memory);
  {
    const nb::gil_scoped_release unlocked;
    session_.run(inputs, outputs);
  }

  nb::list arrays;
  for (const std::size_t output : selected) arrays.append(outputs.array(output, output_types_[output]));
  return arrays;
}

}  // namespace kaon::python
