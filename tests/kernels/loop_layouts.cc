// Every loop gives an element the same value in any layout, and touches nothing outside its rows.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "kernels/loop_cases.h"

namespace kaon::kernels {
namespace {

constexpr std::size_t kMostElements = 3 * (131 + 2);
constexpr std::byte kUntouched{0xA5};

// Memory that ends at a page which may be neither read nor written.
class Fenced {
 public:
  Fenced() { mprotect(start_ + page_, page_, PROT_NONE); }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced() { munmap(start_, 2 * page_); }

  std::byte* place(std::span<const std::byte> bytes) {
    std::byte* const first = start_ + page_ - bytes.size();
    std::ranges::copy(bytes, first);
    return first;
  }

 private:
  std::size_t page_ = static_cast<std::size_t>(getpagesize());
  std::byte* start_ = static_cast<std::byte*>(
      mmap(nullptr, 2 * page_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

struct Layout {
  std::size_t rows, columns;
  std::size_t padding;
  unsigned repeated;  // a bit per operand
  unsigned one_row;   // a bit per operand
  bool in_place;      // on the last operand

  bool repeats(std::size_t operand) const { return (repeated >> operand & 1) != 0; }
  std::size_t width(std::size_t operand) const { return repeats(operand) ? 1 : columns; }
  std::size_t stride(std::size_t operand) const {
    return (one_row >> operand & 1) != 0 ? 0 : width(operand) + padding;
  }
};

// The rows, laid end to end.
Elements pack(DataType type, const std::byte* data, const Layout& layout, std::size_t stride, bool repeated) {
  const std::size_t size = size_of(type);
  Elements packed{type, std::vector<std::byte>(layout.rows * layout.columns * size)};
  for (std::size_t i = 0; i < packed.size(); ++i) {
    const std::size_t index = i / layout.columns * stride + (repeated ? 0 : i % layout.columns);
    std::memcpy(&packed.bytes[i * size], data + index * size, size);
  }
  return packed;
}

class LoopLayouts : public testing::Test {
 protected:
  bool holds(const LoopCase& loop, Isa isa, const std::vector<Elements>& values, const Layout& layout) {
    std::vector<LoopOperand> operands;
    std::vector<Elements> packed;
    std::byte* last = nullptr;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::size_t count = (layout.rows - 1) * layout.stride(i) + layout.width(i);
      last = memory_[i].place(std::span(values[i].bytes).first(count * size_of(values[i].type)));
      operands.push_back({last, static_cast<std::int64_t>(layout.stride(i)), layout.repeats(i)});
      packed.push_back(pack(values[i].type, last, layout, layout.stride(i), layout.repeats(i)));
    }
    const std::size_t size = size_of(loop.result);
    const std::size_t stride = layout.columns + layout.padding;
    const std::size_t extent = ((layout.rows - 1) * stride + layout.columns) * size;
    std::byte* const result = layout.in_place ? last : memory_[3].place(std::vector(extent, kUntouched));
    std::vector<std::byte> before(result - kGuard, result + extent);

    loop.find(isa)(operands.data(), result, static_cast<std::int64_t>(stride),
                   static_cast<std::int64_t>(layout.rows), static_cast<std::int64_t>(layout.columns));

    for (std::size_t row = 0; row < layout.rows; ++row) {
      std::copy_n(result + row * stride * size, layout.columns * size, &before[kGuard + row * stride * size]);
    }
    const Elements expected = run_loop(loop.find(Isa::Scalar), loop.result, packed);
    return std::equal(before.begin(), before.end(), result - kGuard) &&
           first_difference(pack(loop.result, result, layout, stride, false), expected) == expected.size();
  }

 private:
  static constexpr std::size_t kGuard = 64;
  std::array<Fenced, 4> memory_;
};

std::vector<Layout> layouts_for(const LoopCase& loop) {
  const unsigned combinations = 1U << arity(loop.op);
  std::vector<Layout> layouts;
  for (const std::size_t columns : {1, 2, 3, 7, 16, 29, 64, 131}) {
    for (unsigned repeated = 0; repeated < combinations; ++repeated) {
      layouts.push_back({3, columns, 2, repeated, 0, false});
      layouts.push_back({2, columns, 0, repeated, repeated, false});
    }
    layouts.push_back({3, columns, 0, 0, 1, false});
    if (size_of(loop.type) == size_of(loop.result)) layouts.push_back({3, columns, columns % 2, 0, 0, true});
  }
  return layouts;
}

TEST_F(LoopLayouts, TailsStridesRepeatsAndInPlace) {
  for (const LoopCase& loop : every_loop()) {
    const std::vector<Elements> values = random_operands(loop, kMostElements);
    for (const Isa isa : available_isas()) {
      if (isa != Isa::Scalar && loop.find(isa) == loop.find(Isa::Scalar)) continue;
      for (const Layout& layout : layouts_for(loop)) {
        ASSERT_TRUE(holds(loop, isa, values, layout))
            << loop.name(isa) << ": " << layout.columns << " columns, padding " << layout.padding
            << ", repeated " << layout.repeated << ", one row " << layout.one_row << ", in place "
            << layout.in_place;
      }
    }
  }
}

TEST_F(LoopLayouts, AnEmptyBlockTouchesNothing) {
  Fenced memory;
  std::byte* const fence = memory.place({});
  for (const LoopCase& loop : every_loop()) {
    for (const Isa isa : available_isas()) {
      ASSERT_NE(loop.find(isa), nullptr) << loop.name(isa);
      for (const bool repeated : {false, true}) {
        const std::vector operands(3, LoopOperand{fence, 0, repeated});
        loop.find(isa)(operands.data(), fence, 5, 0, 5);
        loop.find(isa)(operands.data(), fence, 0, 5, 0);
      }
    }
  }
}

}  // namespace
}  // namespace kaon::kernels
