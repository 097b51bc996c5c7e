// Every loop there is, and operands to try it on.
#pragma once

#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

#include "base/fail.h"
#include "base/type_traits.h"
#include "kernels/loop_support.h"

namespace kaon::kernels {

struct LoopCase {
  ScalarOp op;
  DataType type, result;

  DataType operand_type(std::size_t index) const {
    return op == ScalarOp::Select && index == 0 ? DataType::Bool : type;
  }
  Loop find(Isa isa) const { return find_loop(isa, op, type, result); }
  std::string name(Isa isa) const {
    return text(name_of(op), " ", type, " to ", result, " on ", name_of(isa));
  }
};

inline std::vector<LoopCase> every_loop() {
  using enum DataType;
  const auto types = {Float32, Float64, Float16, BFloat16, Bool,   Int8,  Int16,
                      Int32,   Int64,   UInt8,   UInt16,   UInt32, UInt64};
  std::vector<LoopCase> loops;
  for (const DataType type : types) {
    for (const DataType result : types) loops.push_back({ScalarOp::Cast, type, result});
    for (int code = static_cast<int>(ScalarOp::Neg); code <= static_cast<int>(ScalarOp::Select); ++code) {
      const auto op = static_cast<ScalarOp>(code);
      if (accepts(op, type)) loops.push_back({op, type, is_comparison(op) ? Bool : type});
    }
  }
  return loops;
}

// Integers wrap into the type's range.
inline Elements elements_of(DataType type, const std::vector<long double>& numbers) {
  Elements elements{type, std::vector<std::byte>(numbers.size() * size_of(type))};
  visit_type(type, [&]<class T>(T) {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const long double number = numbers[i];
      T value;
      if constexpr (is_integer(data_type_of<T>())) {
        value = static_cast<T>(static_cast<__int128_t>(number));
      } else {
        value = static_cast<T>(static_cast<std::conditional_t<std::is_class_v<T>, float, T>>(number));
      }
      std::memcpy(&elements.bytes[i * sizeof(T)], &value, sizeof(T));
    }
  });
  return elements;
}

// A mix of small numbers, neighbours of powers of two, numbers of any size and special values.
inline long double random_number(DataType type, std::mt19937_64& random) {
  const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
  if (type == DataType::Bool) return below(2);
  const long double sign = below(2) == 0 ? 1 : -1;
  switch (below(is_floating(type) ? 5 : 3)) {
    case 0: return sign * below(12) / 2;
    case 1: return sign * (std::ldexp(1.0L, below(65)) + below(3) - 1);
    case 2: return sign * std::ldexp(static_cast<long double>(random()), -below(70));
    case 3: return sign * std::ldexp(static_cast<long double>(random()), below(300) - 220);
    default: return sign * (below(2) == 0 ? std::numeric_limits<float>::infinity() : std::nanf(""));
  }
}

inline std::vector<Elements> random_operands(const LoopCase& loop, std::size_t count) {
  std::mt19937_64 random(1);
  std::vector<Elements> operands;
  for (int index = 0; index < arity(loop.op); ++index) {
    const DataType type = loop.operand_type(operands.size());
    std::vector<long double> numbers(count);
    for (long double& number : numbers) number = random_number(type, random);
    operands.push_back(elements_of(type, numbers));
  }
  return operands;
}

}  // namespace kaon::kernels
