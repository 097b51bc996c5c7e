#include "kaon/tensor.h"

#include <vector>

#include "base/fail.h"
#include "base/memory.h"

namespace kaon {
namespace {

// So that no count of bytes can overflow.
constexpr std::int64_t kMostElements = std::int64_t{1} << 59;

std::string list_of(std::span<const std::int64_t> sizes) {
  std::string list;
  for (const std::int64_t size : sizes) list += (list.empty() ? "" : ", ") + std::to_string(size);
  return "[" + list + "]";
}

}  // namespace

Shape::Shape(std::span<const std::int64_t> sizes) : rank_(sizes.size()) {
  if (rank_ > kMaxRank) invalid_argument("a shape has ", rank_, " axes, expected at most ", kMaxRank);
  // Empty axes are left out of the test, so that the strides of an empty tensor cannot overflow either.
  std::int64_t extent = 1;
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    const std::int64_t size = sizes[axis];
    if (size < 0) invalid_argument("shape ", list_of(sizes), " has a negative size");
    if (__builtin_mul_overflow(extent, std::max<std::int64_t>(size, 1), &extent) || extent > kMostElements) {
      invalid_argument("shape ", list_of(sizes), " has too many elements");
    }
    sizes_[axis] = size;
    element_count_ *= size;
  }
}

std::string to_string(const Shape& shape) { return list_of({shape.begin(), shape.end()}); }

void TensorView::require_type(DataType type) const {
  if (type != type_) invalid_argument("a tensor of ", type_, " is read as ", type);
}

void TensorView::require_count(std::size_t count) const {
  if (count != size()) {
    invalid_argument(count, " elements are given, expected ", size(), " for shape ", to_string(shape_));
  }
}

Tensor::Tensor(DataType type, const Shape& shape) {
  storage_.reset(try_allocate_aligned(TensorView(type, nullptr, shape).byte_size()));
  if (!storage_) {
    fail(ErrorCode::OutOfMemory, "not enough memory for a ", type, " tensor of shape ", to_string(shape));
  }
  TensorView::operator=(TensorView(type, storage_.get(), shape));
}

Tensor::Tensor(const TensorView& source) {
  if (source.type() == DataType::String) {
    const auto texts = source.values<const char*>();
    *this = Tensor(std::vector<std::string_view>(texts.begin(), texts.end()), source.shape());
    return;
  }
  *this = Tensor(source.type(), source.shape());
  std::copy_n(static_cast<const std::byte*>(source.data()), byte_size(),
              static_cast<std::byte*>(mutable_data()));
}

// One block holds the elements, and then their text.
Tensor::Tensor(std::span<const std::string_view> texts, const Shape& shape) {
  std::size_t bytes = texts.size() * sizeof(const char*);
  for (const std::string_view text : texts) {
    if (text.find('\0') != std::string_view::npos) unsupported("a string holds a NUL character");
    bytes += text.size() + 1;
  }
  storage_ = Tensor(DataType::UInt8, {static_cast<std::int64_t>(bytes)}).storage_;
  TensorView::operator=(TensorView(DataType::String, storage_.get(), shape));
  require_count(texts.size());
  auto* elements = static_cast<const char**>(storage_.get());
  char* next = static_cast<char*>(storage_.get()) + byte_size();
  for (const std::string_view text : texts) {
    *elements++ = next;
    next = std::ranges::copy(text, next).out;
    *next++ = '\0';
  }
}

void Tensor::Release::operator()(void* storage) const { std::free(storage); }

}  // namespace kaon
