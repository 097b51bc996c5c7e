// Small networks of the kinds that experiments run, with seeded weights and inputs.
#pragma once

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "support/model_writer.h"

namespace kaon::test {

struct Event {
  std::vector<NamedTensor> tensors;

  std::vector<Input> inputs() const;
};

struct Network {
  std::string name;
  // Returns the output.
  std::function<std::string(ModelWriter&)> write;
  // Inputs that grow with `size`.
  std::function<Event(std::int64_t size)> event;
  // Whether the first axis of its inputs and of its output counts independent examples.
  bool is_batched;

  Session load(const SessionOptions& options = {}) const;
};

inline std::ostream& operator<<(std::ostream& stream, const Network& network) {
  return stream << network.name;
}

const std::vector<Network>& networks();
const Network& network(const std::string& name);

}  // namespace kaon::test
