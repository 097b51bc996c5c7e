// Tensors are dense and row-major. A view borrows its elements; a Tensor owns them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "kaon/data_type.h"
#include "kaon/export.h"

namespace kaon {

// The sizes of a tensor's axes, held without the heap.
class KAON_API Shape {
 public:
  static constexpr std::size_t kMaxRank = 12;

  Shape() = default;
  // Throws on a negative size, on too many axes, and on an element count that overflows.
  explicit Shape(std::span<const std::int64_t> sizes);
  Shape(std::initializer_list<std::int64_t> sizes) : Shape(std::span(sizes.begin(), sizes.size())) {}

  std::size_t rank() const { return rank_; }
  std::int64_t element_count() const { return element_count_; }
  std::int64_t operator[](std::size_t axis) const { return sizes_[axis]; }
  const std::int64_t* begin() const { return sizes_.data(); }
  const std::int64_t* end() const { return sizes_.data() + rank_; }
  bool operator==(const Shape& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

 private:
  std::array<std::int64_t, kMaxRank> sizes_{};
  std::size_t rank_ = 0;
  std::int64_t element_count_ = 1;
};

// "[2, 3]"
KAON_API std::string to_string(const Shape& shape);

class KAON_API TensorView {
 public:
  TensorView() = default;
  // `data` is aligned for its element type.
  TensorView(DataType type, const void* data, const Shape& shape) : data_(data), shape_(shape), type_(type) {}
  template <class T>
  TensorView(const T* data, const Shape& shape)
      : TensorView(data_type_of<T>(), static_cast<const void*>(data), shape) {}
  // From a vector, an array or a span. Throws if its length does not fit the shape.
  template <class Container>
    requires requires(const Container& values) { values.data(); }
  TensorView(const Container& values, const Shape& shape) : TensorView(values.data(), shape) {
    require_count(values.size());
  }

  DataType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  const void* data() const { return data_; }
  std::size_t size() const { return static_cast<std::size_t>(shape_.element_count()); }
  std::size_t byte_size() const { return size() * size_of(type_); }

  // Throws if T is not the element type.
  template <class T>
  std::span<const T> values() const {
    require_type(data_type_of<T>());
    return {static_cast<const T*>(data_), size()};
  }

 protected:
  void require_count(std::size_t count) const;

 private:
  void require_type(DataType type) const;

  const void* data_ = nullptr;
  Shape shape_{0};
  DataType type_ = DataType::Float32;
};

// Owns its elements, and is a view of them. It moves but does not copy; `Tensor(view)` makes a copy.
class KAON_API Tensor : public TensorView {
 public:
  Tensor() = default;
  // The elements are not initialised.
  Tensor(DataType type, const Shape& shape);
  // These two copy the text of strings too.
  explicit Tensor(const TensorView& source);
  Tensor(std::span<const std::string_view> texts, const Shape& shape);

  void* mutable_data() { return storage_.get(); }
  template <class T>
  std::span<T> mutable_values() {
    return {static_cast<T*>(mutable_data()), values<T>().size()};
  }

 private:
  struct KAON_API Release {
    void operator()(void* storage) const;
  };
  std::unique_ptr<void, Release> storage_;
};

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

// Decodes a serialised ONNX TensorProto, the format of the .pb files in ONNX test cases.
KAON_API NamedTensor decode_tensor(std::span<const std::byte> bytes);
KAON_API std::string encode_tensor(std::string_view name, const TensorView& tensor);

}  // namespace kaon
