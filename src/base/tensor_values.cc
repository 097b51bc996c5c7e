#include "base/tensor_values.h"

#include <algorithm>
#include <sstream>
#include <utility>

#include "kaon/elements.h"

namespace kaon {

bool are_identical(const TensorView& a, const TensorView& b) {
  const auto bytes_of = [](const TensorView& x) {
    return std::span(static_cast<const std::byte*>(x.data()), x.byte_size());
  };
  return a.type() == b.type() && a.shape() == b.shape() && std::ranges::equal(bytes_of(a), bytes_of(b));
}

std::string spell_values(const TensorView& tensor) {
  constexpr std::size_t kMostShown = 16;
  std::ostringstream list;
  visit_type(tensor.type(), [&]<class T>(T) {
    const char* separator = "";
    for (const T value : tensor.values<T>().first(std::min(tensor.size(), kMostShown))) {
      list << std::exchange(separator, ", ");
      if constexpr (std::is_same_v<T, bool>) {
        list << std::boolalpha << value;
      } else {
        list << widen(value);
      }
    }
  });
  if (tensor.size() > kMostShown) list << ", ...";
  return tensor.shape().rank() == 0 ? list.str() : '[' + list.str() + ']';
}

}  // namespace kaon
