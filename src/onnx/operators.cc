#include "onnx/operators.h"

#include <unordered_map>

#include "onnx/lower/families.h"

namespace kaon::onnx {

std::span<const Family> operator_families() {
#define KAON_MAKE_FAMILY(function) function(),
  static const std::vector<Family> kFamilies = {KAON_OPERATOR_FAMILIES(KAON_MAKE_FAMILY)};
#undef KAON_MAKE_FAMILY
  return kFamilies;
}

const Operator* find_operator(std::string_view domain, std::string_view name, std::int64_t version) {
  static const auto kByName = [] {
    std::unordered_multimap<std::string_view, const Operator*> by_name;
    for (const Family& family : operator_families()) {
      for (const Operator& entry : family.operators) by_name.emplace(entry.name, &entry);
    }
    return by_name;
  }();

  const Operator* newest = nullptr;
  for (auto [next, end] = kByName.equal_range(name); next != end; ++next) {
    const Operator* entry = next->second;
    if (entry->domain != domain || entry->since > version) continue;
    if (newest == nullptr || entry->since > newest->since) newest = entry;
  }
  return newest;
}

}  // namespace kaon::onnx
