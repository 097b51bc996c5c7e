#include <gmock/gmock.h>

#include <array>
#include <string>
#include <string_view>

#include "support/model_writer.h"

namespace kaon::test {
namespace {

using testing::ElementsAre;
using testing::StrEq;

TEST(Strings, OutputsOutliveTheSessionAndTheInputs) {
  ModelWriter model;
  const std::array<std::string_view, 2> labels{"barrel", ""};
  const std::string both =
      model.op("Concat", {model.constant(Tensor(labels, {2})), model.input("x", {-1}, DataType::String)},
               {{"axis", 0}});
  std::string given = "endcap";
  const std::array elements{given.c_str()};
  const std::vector<Tensor> outputs = model.load(both).run({{"x", {elements, {1}}}});
  given[0] = '?';
  EXPECT_THAT(std::vector(outputs[0].values<const char*>().begin(), outputs[0].values<const char*>().end()),
              ElementsAre(StrEq("barrel"), StrEq(""), StrEq("endcap")));
}

}  // namespace
}  // namespace kaon::test
