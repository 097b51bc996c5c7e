#include "graph/elements.h"

#include <algorithm>
#include <limits>

namespace kaon::graph {

bool is_small(const Dims& shape) {
  std::int64_t count = 1;
  return shape.size() <= Shape::kMaxRank && std::ranges::all_of(shape, [&](const Dim& size) {
           const std::int64_t length = size.constant().value_or(-1);
           if (length < 0 || length > kSmallTensor) return false;
           count *= std::max<std::int64_t>(length, 1);
           return count <= kSmallTensor;
         });
}

Shape constant_shape(const Dims& dims) {
  SmallVector<std::int64_t, 4> sizes(dims.size());
  std::ranges::transform(dims, sizes.begin(), &Dim::constant_term);
  return Shape(sizes);
}

Interval limits_of(DataType type) {
  return visit_type(type, []<class T>(T) -> Interval {
    if constexpr (std::is_integral_v<T>) {
      const std::uint64_t high = std::min<std::uint64_t>(std::numeric_limits<T>::max(), INT64_MAX);
      return {static_cast<std::int64_t>(std::numeric_limits<T>::min()), static_cast<std::int64_t>(high)};
    }
    return {0, 0};
  });
}

std::optional<Dims> elements_of(const Tensor& tensor) {
  if (tensor.type() == DataType::String) return std::nullopt;
  return visit_type(tensor.type(), [&]<class T>(T) -> std::optional<Dims> {
    if constexpr (std::is_integral_v<T>) {
      Dims elements;
      elements.reserve(tensor.size());
      for (const T value : tensor.values<T>()) {
        elements.emplace_back(static_cast<std::int64_t>(value));
        if (std::is_unsigned_v<T> && elements.back().constant_term() < 0) return std::nullopt;
      }
      return elements;
    }
    return std::nullopt;
  });
}

Tensor tensor_of(const Dims& elements, const Dims& shape, DataType type) {
  Tensor tensor(type, constant_shape(shape));
  visit_type(type, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      std::ranges::transform(elements, tensor.mutable_values<T>().begin(),
                             [](const Dim& element) { return static_cast<T>(element.constant_term()); });
    }
  });
  return tensor;
}

}  // namespace kaon::graph
