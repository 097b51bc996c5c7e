#pragma once

#include <variant>

#include "kaon/model_source.h"
#include "kaon/session.h"

namespace kaon::report {

inline Session load(const ModelSource& model, const SessionOptions& options) {
  return std::visit([&](const auto& source) { return Session(source, options); }, model);
}

}  // namespace kaon::report
