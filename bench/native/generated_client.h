// Calls the typed `infer` of a generated session. python -m bench.generated compiles it with each model.
#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

#include "engines.h"
#include "kaon/standalone.h"

namespace kaon::bench {

// Where a dynamic size comes from.
struct InputAxis {
  std::size_t input;
  std::size_t axis;
};

template <class Session, class Infer = decltype(&Session::infer)>
class GeneratedClient;

template <class Session, class Outputs, class... Parameters>
class GeneratedClient<Session, Outputs (Session::*)(standalone::Workspace&, Parameters...) const> final
    : public Client {
 public:
  GeneratedClient(Session session, const Case& test, const std::vector<InputAxis>& sizes)
      : session_(std::move(session)), test_(test) {
    for (const std::vector<Tensor>& tensors : test.inputs) {
      std::size_t next = 0;
      const auto argument = [&]<class Parameter>(std::type_identity<Parameter> /*type*/) -> Parameter {
        if constexpr (std::is_integral_v<Parameter>) {
          const auto [input, axis] = sizes.at(next++ - tensors.size());
          return tensors[input].shape()[axis];
        } else {
          return tensors.at(next++).values<typename Parameter::value_type>();
        }
      };
      events_.push_back({argument(std::type_identity<Parameters>())...});
    }
  }

  void run_passes(std::size_t count) override {
    const auto infer = [this](const Parameters&... arguments) { session_.infer(workspace_, arguments...); };
    for (std::size_t pass = 0; pass < count; ++pass) {
      for (const std::tuple<Parameters...>& event : events_) std::apply(infer, event);
    }
  }

  Events results() override {
    Events copies;
    for (const std::vector<Tensor>& tensors : test_.inputs) {
      const auto outputs = session_.run(workspace_, std::vector<TensorView>(tensors.begin(), tensors.end()));
      copies.emplace_back(outputs.begin(), outputs.end());
    }
    return copies;
  }

 private:
  Session session_;
  standalone::Workspace workspace_;
  const Case& test_;
  std::vector<std::tuple<Parameters...>> events_;
};

}  // namespace kaon::bench
