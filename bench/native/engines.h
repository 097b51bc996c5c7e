#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kaon/tensor.h"

namespace kaon::bench {

// Tensors in the model's order, for each event.
using Events = std::vector<std::vector<Tensor>>;

struct Case {
  std::filesystem::path model;
  Events inputs;
};

// A model with its inputs made ready, on one thread and with all optimisations.
class Client {
 public:
  virtual ~Client() = default;
  // Runs each event in turn, `count` times over. Threads may call it at once, unless it uses a Context.
  virtual void run_passes(std::size_t count) = 0;
  virtual Events results() = 0;
};

// The case outlives the client.
using Engine = std::function<std::unique_ptr<Client>(const Case&)>;

// "context" or "session" for Kaon's own API, "generated:" and the path of a library that python -m
// bench.generated has built, else the path of a libonnxruntime.
Engine open_engine(const std::string& name);
Engine open_onnxruntime(const std::string& library);

}  // namespace kaon::bench
