// The typed face of a generated model: the parameters of `infer`, and the fields of its result.
#pragma once

#include <string>
#include <vector>

#include "kaon/session.h"
#include "plan/plan.h"

namespace kaon::codegen {

class Interface {
 public:
  // `inputs` and `outputs` are the model's, in the plan's order.
  Interface(const plan::Plan& plan, const std::vector<TensorInfo>& inputs,
            const std::vector<TensorInfo>& outputs);

  // The members of the struct Outputs.
  std::string fields() const;
  // One comment line for each input and each size.
  std::string legend() const;
  // Those of `infer`, each line after the first indented by so much.
  std::string parameters(std::size_t indent) const;
  // The statements of `infer`.
  std::string body() const;

 private:
  struct Tensor {
    std::string identifier;
    std::string name;
    std::vector<std::string> shape;
  };

  struct Size {
    std::string identifier;
    std::string meaning;
  };

  const plan::Plan& plan_;
  std::vector<Tensor> inputs_;
  std::vector<Size> sizes_;
  std::vector<Tensor> outputs_;
};

}  // namespace kaon::codegen
