// Like a std::vector, but its first N elements lie inside it. Loading a model makes and drops lists of three
// or four sizes by the hundred thousand.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <utility>

namespace kaon {

// Moving a T must not throw.
template <class T, std::size_t N>
class SmallVector {
 public:
  using value_type = T;
  using size_type = std::size_t;
  using iterator = T*;
  using const_iterator = const T*;

  SmallVector() : data_(room()) {}
  explicit SmallVector(std::size_t count, const T& value = T()) : SmallVector() { resize(count, value); }
  template <std::forward_iterator Iterator>
  SmallVector(Iterator first, Iterator last) : SmallVector() {
    append(first, last);
  }
  SmallVector(std::initializer_list<T> values) : SmallVector(values.begin(), values.end()) {}
  SmallVector(const SmallVector& other) : SmallVector(other.begin(), other.end()) {}
  SmallVector(SmallVector&& other) noexcept : SmallVector() { take(other); }
  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) assign(other.begin(), other.end());
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this == &other) return *this;
    clear();
    take(other);
    return *this;
  }
  ~SmallVector() {
    clear();
    release();
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  auto rbegin() { return std::reverse_iterator(end()); }
  auto rbegin() const { return std::reverse_iterator(end()); }
  auto rend() { return std::reverse_iterator(begin()); }
  auto rend() const { return std::reverse_iterator(begin()); }
  T& operator[](std::size_t index) { return data_[checked(index)]; }
  const T& operator[](std::size_t index) const { return data_[checked(index)]; }
  T& front() { return (*this)[0]; }
  const T& front() const { return (*this)[0]; }
  T& back() { return (*this)[size() - 1]; }
  const T& back() const { return (*this)[size() - 1]; }

  void reserve(std::size_t count) {
    if (count > capacity_) grow(count);
  }
  void resize(std::size_t count, T value = T()) {  // NOLINT(*-value-param): it may be an element
    if (count < size_) truncate(begin() + count);
    reserve(count);
    for (; size_ < count; ++size_) std::construct_at(end(), value);
  }
  void assign(std::size_t count, T value) {
    clear();
    resize(count, std::move(value));
  }
  template <std::forward_iterator Iterator>
  void assign(Iterator first, Iterator last) {
    clear();
    append(first, last);
  }

  T& emplace_back() { return emplace_back(T()); }
  template <class... Arguments>
  T& emplace_back(Arguments&&... arguments) {
    if (size_ < capacity_) {
      std::construct_at(end(), std::forward<Arguments>(arguments)...);
    } else {
      T made(std::forward<Arguments>(arguments)...);  // an argument may be an element
      grow(size() + 1);
      std::construct_at(end(), std::move(made));
    }
    return data_[size_++];
  }
  void push_back(const T& value) { emplace_back(value); }
  void push_back(T&& value) { emplace_back(std::move(value)); }

  T* insert(const T* position, const T& value) { return insert(position, 1, value); }
  T* insert(const T* position, std::size_t count, const T& value) {
    return insert_by(position, [&] { resize(size() + count, value); });
  }
  template <std::forward_iterator Iterator>
  T* insert(const T* position, Iterator first, Iterator last) {
    return insert_by(position, [&] { append(first, last); });
  }
  T* insert(const T* position, std::initializer_list<T> values) {
    return insert(position, values.begin(), values.end());
  }

  void clear() { truncate(begin()); }
  void pop_back() { truncate(&back()); }
  T* erase(T* position) { return erase(position, position + 1); }
  T* erase(T* first, T* last) {
    if (first != last) truncate(std::move(last, end(), first));
    return first;
  }
  template <class Predicate>
  friend void erase_if(SmallVector& values, const Predicate& predicate) {
    values.truncate(std::remove_if(values.begin(), values.end(), predicate));
  }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), std::equal_to());
  }

 private:
  T* room() { return reinterpret_cast<T*>(room_); }

  // Builds that check the standard containers check this one too.
  std::size_t checked(std::size_t index) const {
#ifdef _GLIBCXX_ASSERTIONS
    if (index >= size_) __builtin_trap();
#endif
    return index;
  }

  template <class Iterator>
  void append(Iterator first, Iterator last) {
    reserve(size() + std::ranges::distance(first, last));
    for (T* next = end(); first != last; ++first, ++size_) std::construct_at(next++, *first);
  }

  template <class Append>
  T* insert_by(const T* position, const Append& append_new) {
    const std::ptrdiff_t index = position - begin(), old_size = size_;
    append_new();
    std::rotate(begin() + index, begin() + old_size, end());
    return begin() + index;
  }

  void truncate(T* new_end) {
    std::destroy(new_end, end());
    size_ = static_cast<std::uint32_t>(new_end - begin());
  }

  // The size stays, and the old elements are gone.
  void move_to(T* target) {
    for (T& element : *this) {
      std::construct_at(target++, std::move(element));
      std::destroy_at(&element);
    }
  }

  [[gnu::noinline]] void grow(std::size_t count) {
    if (count > UINT32_MAX / 2) throw std::length_error("a list is too long");
    const std::uint32_t capacity = std::max(static_cast<std::uint32_t>(count), 2 * capacity_);
    T* larger = std::allocator<T>().allocate(capacity);
    move_to(larger);
    release();
    data_ = larger;
    capacity_ = capacity;
  }

  void release() {
    if (data_ != room()) std::allocator<T>().deallocate(data_, capacity_);
  }

  // This one is empty.
  void take(SmallVector& other) noexcept {
    if (other.data_ == other.room()) {
      other.move_to(data_);
    } else {
      release();
      data_ = std::exchange(other.data_, other.room());
      capacity_ = std::exchange(other.capacity_, N);
    }
    size_ = std::exchange(other.size_, 0);
  }

  T* data_;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = N;
  alignas(T) std::byte room_[N * sizeof(T)];  // NOLINT(bugprone-sizeof-expression)
};

}  // namespace kaon
