#include "session/variants.h"

#include "base/fail.h"

namespace kaon {

std::shared_ptr<const Variant> Variants::find(const onnx::Answers& answers) const {
  std::string key;
  for (const graph::TensorPointer& answer : answers) {
    const std::string bytes = encode_tensor("", *answer);
    key += text(bytes.size(), ':', bytes);
  }
  const std::lock_guard lock(mutex_);
  if (const auto kept = kept_.find(key); kept != kept_.end()) return kept->second;
  if (kept_.size() >= kMostKept) kept_.clear();
  try {
    auto variant = std::make_shared<const Variant>(compile_(answers));
    return kept_[key] = std::move(variant);
  } catch (const Error& error) {
    // With other inputs the model may be sound.
    if (error.code() != ErrorCode::InvalidModel) throw;
    invalid_argument(error.what());
  }
}

}  // namespace kaon
