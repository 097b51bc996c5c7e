// A std::vector whose first N elements lie inside it. Loading a model makes and drops lists of three or four
// sizes by the hundred thousand.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <vector>

namespace kaon {
namespace small_vector {

template <class T, std::size_t N>
struct Room {
  alignas(T) std::byte bytes[N * sizeof(T)];  // NOLINT(bugprone-sizeof-expression)
};

// A vector asks for its room first, and for more only as it grows.
template <class T, std::size_t N>
struct Allocator {
  using value_type = T;
  template <class Other>
  struct rebind {  // NOLINT(readability-identifier-naming)
    using other = Allocator<Other, N>;
  };

  T* allocate(std::size_t count) { return count <= N ? room : std::allocator<T>().allocate(count); }
  void deallocate(T* data, std::size_t count) {
    if (count > N) std::allocator<T>().deallocate(data, count);
  }
  bool operator==(const Allocator& /*other*/) const { return true; }

  T* room;
};

}  // namespace small_vector

template <class T, std::size_t N>
class SmallVector : private small_vector::Room<T, N>, public std::vector<T, small_vector::Allocator<T, N>> {
  using Vector = std::vector<T, small_vector::Allocator<T, N>>;

 public:
  // NOLINTNEXTLINE(*-member-init)
  SmallVector() : Vector(typename Vector::allocator_type{reinterpret_cast<T*>(this->bytes)}) {
    this->reserve(N);
  }
  explicit SmallVector(std::size_t count, const T& value = T()) : SmallVector() {
    this->assign(count, value);
  }
  template <std::input_iterator Iterator>
  SmallVector(Iterator first, Iterator last) : SmallVector() {
    for (; first != last; ++first) this->emplace_back(*first);
  }
  SmallVector(std::initializer_list<T> values) : SmallVector(values.begin(), values.end()) {}
  SmallVector(const SmallVector& other) : SmallVector(other.begin(), other.end()) {}
  SmallVector(SmallVector&& other) noexcept : SmallVector() { take(other); }
  SmallVector& operator=(const SmallVector& other) {
    Vector::operator=(other);
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this == &other) return *this;
    this->clear();
    take(other);
    return *this;
  }
  ~SmallVector() = default;

  // These would hand the room over, or ask for it while it is in use.
  void swap(SmallVector&) = delete;
  void shrink_to_fit() = delete;

 private:
  // It is empty. Nothing is allocated.
  void take(SmallVector& other) noexcept {
    if (other.capacity() > N) {
      Vector::operator=(std::move(static_cast<Vector&>(other)));
      other.reserve(N);
      return;
    }
    for (T& element : other) this->push_back(std::move(element));
    other.clear();
  }
};

}  // namespace kaon
