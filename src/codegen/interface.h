// The typed face of a generated model: the parameters of `infer`, and the fields of its result.
#pragma once

#include <string>
#include <vector>

#include "codegen/model.h"

namespace kaon::codegen {

class Interface {
 public:
  explicit Interface(const PlannedModel& model);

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
    DataType type;
    std::vector<std::string> shape{};
    std::string whole_shape{};  // the parameter, for an input that declares no rank
  };

  struct Size {
    std::string identifier;
    std::string meaning;
    std::string type = "std::int64_t";
  };

  void add_inputs();
  void add_outputs();
  std::string body_with_questions() const;

  const PlannedModel& model_;
  std::vector<Tensor> inputs_;
  std::vector<Size> sizes_;
  std::vector<Tensor> outputs_;
};

}  // namespace kaon::codegen
