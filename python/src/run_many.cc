// Many events in one call. The loop over them is the session's, and runs without the GIL.
#include <algorithm>
#include <deque>
#include <string>

#include "arguments.h"
#include "interruptions.h"
#include "kaon/error.h"
#include "python_session.h"

namespace kaon::python {
namespace {

struct Feeds final : Batch {
  std::size_t size() const override { return feeds.size(); }
  void get_inputs(std::size_t event, std::vector<Input>& inputs) override {
    inputs.assign(feeds[event].inputs().begin(), feeds[event].inputs().end());
  }
  void* allocate(std::size_t event, std::size_t output, DataType type, const Shape& shape) override {
    return outputs[event].allocate(output, type, shape);
  }

  std::deque<Feed> feeds;
  std::deque<ArrayAllocator> outputs;
};

// One input of all events.
class Column {
 public:
  Column(const Input& values, const TensorView& shapes) : values_(values), shapes_(shapes) {
    if (shapes.shape().rank() != 2)
      throw Error(ErrorCode::InvalidArgument, "a column's shapes are no matrix");
    for (std::int64_t event = 0; event < shapes.shape()[0]; ++event) {
      starts_.push_back(starts_.back() + shape_of(event).element_count());
      if (starts_.back() > values.tensor.size())
        throw Error(ErrorCode::InvalidArgument, "a column is too short");
    }
  }

  std::size_t size() const { return starts_.size() - 1; }
  Input at(std::size_t event) const {
    const DataType type = values_.tensor.type();
    const auto* data = static_cast<const std::byte*>(values_.tensor.data()) + starts_[event] * size_of(type);
    return {values_.name, {type, data, shape_of(event)}};
  }

 private:
  Shape shape_of(std::size_t event) const {
    const auto rank = static_cast<std::size_t>(shapes_.shape()[1]);
    return Shape(shapes_.values<std::int64_t>().subspan(event * rank, rank));
  }

  Input values_;
  TensorView shapes_;
  std::vector<std::size_t> starts_{0};
};

class Columns final : public Batch {
 public:
  Columns(std::vector<Column> columns, std::size_t output_count)
      : columns_(std::move(columns)), outputs_(output_count) {
    for (const Column& column : columns_) {
      if (column.size() != size()) throw Error(ErrorCode::InvalidArgument, "the columns differ in length");
    }
    for (std::vector<Tensor>& tensors : outputs_) tensors.resize(size());
  }

  std::size_t size() const override { return columns_.empty() ? 0 : columns_.front().size(); }
  void get_inputs(std::size_t event, std::vector<Input>& inputs) override {
    for (const Column& column : columns_) inputs.push_back(column.at(event));
  }
  void* allocate(std::size_t event, std::size_t output, DataType type, const Shape& shape) override {
    return (outputs_[output][event] = Tensor(type, shape)).mutable_data();
  }

  std::span<const Tensor> results(std::size_t output) const { return outputs_[output]; }

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<Tensor>> outputs_;
};

// The elements of all tensors, end to end.
nb::object joined(std::span<const Tensor> tensors, DataType type) {
  std::int64_t count = 0;
  for (const Tensor& tensor : tensors) count += tensor.shape().element_count();
  ArrayAllocator result(1, std::pmr::get_default_resource());
  auto* next = static_cast<std::byte*>(result.allocate(0, type, {count}));
  for (const Tensor& tensor : tensors) {
    next = std::copy_n(static_cast<const std::byte*>(tensor.data()), tensor.byte_size(), next);
  }
  return nb::borrow(result.array(0, ArrayType({.type = type})));
}

nb::object shapes_of(std::span<const Tensor> tensors, const TensorInfo& declared) {
  ArrayAllocator result(1, std::pmr::get_default_resource());
  auto* next = static_cast<std::int64_t*>(
      result.allocate(0, DataType::Int64, {std::ssize(tensors), std::ssize(declared.shape)}));
  for (const Tensor& tensor : tensors)
    next = std::copy_n(tensor.shape().begin(), declared.shape.size(), next);
  return nb::borrow(result.array(0, ArrayType({.type = DataType::Int64})));
}

}  // namespace

nb::list PythonSession::run_feeds(nb::handle output_names, const nb::iterable& feeds,
                                  nb::handle run_options) const {
  std::pmr::monotonic_buffer_resource memory;
  const auto selected = select_outputs(output_names, session_.outputs(), &memory);
  Feeds batch;
  for (const nb::handle feed : feeds) {
    try {
      batch.feeds.emplace_back(feed, inputs_, input_types_, &memory);
    } catch (const Error& error) {
      throw Error(error.code(), "event " + std::to_string(batch.size()) + ": " + error.what());
    }
    batch.outputs.emplace_back(output_types_.size(), &memory);
  }
  unlocked([&] { session_.run_many(batch); }, run_options);
  nb::list results;
  for (ArrayAllocator& outputs : batch.outputs) results.append(arrays_of(outputs, selected));
  return results;
}

nb::list PythonSession::run_columns(nb::handle output_names, nb::handle values, const nb::iterable& shapes,
                                    nb::handle run_options) const {
  std::pmr::monotonic_buffer_resource memory;
  const auto selected = select_outputs(output_names, session_.outputs(), &memory);
  const Feed feed(values, inputs_, input_types_, &memory);
  const nb::list matrices(shapes);
  std::vector<Column> columns;
  for (const Input& input : feed.inputs()) {
    const std::size_t index = columns.size();
    matrices[index] = as_dense_array(matrices[index], ArrayType({.type = DataType::Int64}), input.name);
    columns.emplace_back(input, view_of(matrices[index], DataType::Int64));
  }
  Columns batch(std::move(columns), output_types_.size());
  unlocked([&] { session_.run_many(batch); }, run_options);
  nb::list results;
  for (const std::size_t output : selected) {
    const TensorInfo& declared = session_.outputs()[output];
    results.append(nb::make_tuple(output, joined(batch.results(output), declared.type),
                                  shapes_of(batch.results(output), declared)));
  }
  return results;
}

}  // namespace kaon::python
