#include "arguments.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <string_view>

#include "kaon/error.h"

namespace kaon::python {
namespace {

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

}  // namespace

std::vector<TensorInfo> all_inputs(const Session& session) {
  std::vector<TensorInfo> inputs = session.inputs();
  inputs.insert(inputs.end(), session.overridable_initializers().begin(),
                session.overridable_initializers().end());
  return inputs;
}

Feed::Feed(nb::handle mapping, const std::vector<TensorInfo>& declared, std::span<const ArrayType> types,
           std::pmr::memory_resource* memory)
    : held_(memory), inputs_(memory) {
  const nb::dict feed = as_dict(mapping);
  held_.reserve(2 * feed.size());
  inputs_.reserve(feed.size());
  for (const auto [key, value] : feed) {
    const std::string_view name = text_of(held_.emplace_back(nb::borrow(key)));
    const std::size_t index = index_of(name, declared);
    TensorView& tensor = inputs_.emplace_back(Input{name}).tensor;
    if (index == types.size()) continue;  // the session reports the unknown name
    const ArrayType& type = types[index];
    const nb::handle array = held_.emplace_back(as_dense_array(value, type, name));
    tensor = type.element == DataType::String ? TensorView(strings_.emplace_back(strings_of(array)))
                                              : view_of(array, type.element);
  }
}

std::pmr::vector<std::size_t> select_outputs(nb::handle names, const std::vector<TensorInfo>& outputs,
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

}  // namespace kaon::python
