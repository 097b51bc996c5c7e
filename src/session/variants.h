// A model whose structure depends on its inputs is compiled once for each list of answers to the importer's
// questions (see onnx/region.h).
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "onnx/import.h"
#include "session/executor.h"
#include "session/path_placements.h"

namespace kaon {

// The model itself, or the part of it that gives the next answer.
struct Variant {
  Compiled compiled;
  bool is_question;
};

// Shared by all threads.
class Variants {
 public:
  // A session, or a context, that holds more than this forgets them all and starts again.
  static constexpr std::size_t kMostKept = 64;

  using Compile = std::function<Variant(const onnx::Answers&)>;

  Variants(std::vector<std::size_t> open_inputs, Compile compile)
      : open_inputs_(std::move(open_inputs)), compile_(std::move(compile)) {}

  // The inputs that declare no shape, and the overridable initializers. Their ranks are the first answer.
  const std::vector<std::size_t>& open_inputs() const { return open_inputs_; }
  std::shared_ptr<const Variant> find(const onnx::Answers& answers) const;
  PathPlacements& placements() const { return placements_; }

 private:
  std::vector<std::size_t> open_inputs_;
  Compile compile_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<const Variant>> kept_;
  mutable PathPlacements placements_;
};

}  // namespace kaon
