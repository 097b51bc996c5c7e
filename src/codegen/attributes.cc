#include "codegen/attributes.h"

#include <bit>
#include <cstring>

#include "base/fail.h"
#include "base/forest.h"
#include "codegen/reflection.h"
#include "codegen/spelling.h"
#include "codegen/text.h"
#include "host/operations.h"

namespace kaon::codegen {
namespace {

// With zeros for padding, so that equal values give equal files.
template <class T>
void copy_fields(const T& item, std::byte* target) {
  if constexpr (std::is_arithmetic_v<T> || std::has_unique_object_representations_v<T>) {
    std::memcpy(target, &item, sizeof item);
  } else {
    const auto offset_of = [&](const auto& field) {
      return reinterpret_cast<const std::byte*>(&field) - reinterpret_cast<const std::byte*>(&item);
    };
    std::apply([&](const auto&... field) { (copy_fields(field, target + offset_of(field)), ...); },
               fields_of(item));
  }
}

class Speller {
 public:
  explicit Speller(Shared& shared) : shared_(shared) {}

  template <class T>
  std::string named(const T& value) {
    return std::string(type_name<T>()) + spell(value);
  }

 private:
  template <class T>
  std::string spell(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return std::string(enumerator_name(value));
    } else if constexpr (std::is_integral_v<T>) {
      return spell_integer(value);
    } else {
      return std::apply(
          [this](const auto&... field) {
            return "{" + join(std::vector<std::string>{this->spell(field)...}) + "}";
          },
          fields_of(value));
    }
  }

  template <class Range>
  std::string spell_each(const Range& items) {
    return braced(items, [this](const auto& item) { return this->spell(item); });
  }

  template <class T, std::size_t kSize>
  std::string spell(const std::array<T, kSize>& items) {
    return "{" + spell_each(items) + "}";
  }

  std::string spell(const graph::Dims& dims) { return spell_each(dims); }

  // A long list goes to the weights.
  template <class T>
  std::string spell(const std::vector<T>& items) {
    constexpr std::size_t kLongest = 16;
    if constexpr (std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool>) {
      if (items.size() > kLongest) {
        std::vector<std::byte> bytes(items.size() * sizeof(T));
        for (std::size_t i = 0; i < items.size(); ++i) copy_fields(items[i], &bytes[i * sizeof(T)]);
        const TensorView view(DataType::UInt8, bytes.data(), {std::ssize(items), sizeof(T)});
        return text("elements(", shared_.weights.add(std::make_shared<const Tensor>(view)), ")");
      }
    }
    return spell_each(items);
  }

  template <class T>
  std::string spell(const std::shared_ptr<const T>& shared) {
    return shared ? "share(" + named(*shared) + ")" : "nullptr";
  }

  static std::string spell(bool value) { return value ? "true" : "false"; }
  static std::string spell(DataType type) { return spell_type(type); }

  static std::string spell(double value) {
    return text("std::bit_cast<double>(std::uint64_t{", spell_bits(std::bit_cast<std::uint64_t>(value)),
                "})");
  }
  static std::string spell(float value) {
    return spell_float(value).value_or(
        text("std::bit_cast<float>(", spell_bits(std::bit_cast<std::uint32_t>(value)), "U)"));
  }

  static std::string spell(const graph::Dim& dim) {
    return dim.is_constant() ? spell_integer(*dim.constant()) : "varying()";
  }

  // The plan holds a body's steps.
  static std::string spell(const std::shared_ptr<const graph::Graph>& /*graph*/) { return "nullptr"; }

  static std::string spell(const Error& error) {
    return text("(", enumerator_name(error.code()), ", ", quote(error.what()), ")");
  }

  std::string spell(const graph::TensorPointer& tensor) {
    return text("tensor(", shared_.weights.add(tensor), ")");
  }

  std::string spell(const graph::Expression& expression) {
    return expression.empty() ? "{}" : shared_.formulas.record(expression);
  }

  std::string spell(const std::shared_ptr<const graph::HostOperation>& operation) {
    const auto* built_in = dynamic_cast<const host::BuiltIn*>(operation.get());
    if (built_in == nullptr)
      unsupported("code cannot be generated for the operator '", operation->name(), "'");
    return std::visit([this](const auto& op) { return "host::built_in(" + this->named(op) + ")"; },
                      built_in->operation());
  }

  Shared& shared_;
};

}  // namespace

std::string spell_operation(const graph::Op& op, Shared& shared) {
  return std::visit([&](const auto& kind) { return Speller(shared).named(kind); }, op);
}

}  // namespace kaon::codegen
