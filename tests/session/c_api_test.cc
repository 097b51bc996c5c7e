#include "kaon/c_api.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <span>
#include <string>

#include "support/model_writer.h"

namespace kaon::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

std::pair<KaonErrorCode, std::string> taken(KaonError* error) {
  if (error == nullptr) return {KAON_INTERNAL, "no error"};
  std::pair<KaonErrorCode, std::string> result{kaon_error_code(error), kaon_error_message(error)};
  kaon_error_free(error);
  return result;
}

class CApi : public testing::Test {
 protected:
  CApi() {
    ModelWriter writer;
    model = writer.bytes(writer.op("Neg", {writer.input("x", {-1, 2})}));
    EXPECT_EQ(kaon_options_create(&options), nullptr);
  }
  ~CApi() override {
    kaon_context_free(context);
    kaon_session_free(session);
    kaon_options_free(options);
  }

  KaonError* load() { return kaon_session_from_bytes(model.data(), model.size(), options, &session); }

  std::string model;
  KaonOptions* options = nullptr;
  KaonSession* session = nullptr;
  KaonContext* context = nullptr;
  std::array<float, 4> x{1, 2, 3, 4};
  const std::array<std::int64_t, 2> shape{2, 2};
};

TEST_F(CApi, DescribesTheModel) {
  ASSERT_EQ(load(), nullptr);
  EXPECT_EQ(kaon_version(), version());
  EXPECT_EQ(kaon_session_input_count(session), 1);
  EXPECT_EQ(kaon_session_output_count(session), 1);
  EXPECT_EQ(kaon_session_output(session, 1), nullptr);
  EXPECT_EQ(kaon_session_metadata(session, "absent"), nullptr);
  const KaonPort* input = kaon_session_input(session, 0);
  EXPECT_STREQ(kaon_port_name(input), "x");
  EXPECT_EQ(kaon_port_type(input), KAON_FLOAT32);
  EXPECT_THAT(std::vector(kaon_port_shape(input), kaon_port_shape(input) + kaon_port_rank(input)),
              ElementsAre(-1, 2));
  EXPECT_STREQ(kaon_port_axis_name(input, 1), "");
  EXPECT_EQ(kaon_port_axis_name(input, 2), nullptr);
  EXPECT_EQ(kaon_port_map_keys(kaon_session_output(session, 0)), nullptr);
}

TEST_F(CApi, AContextReadsItsInputsInPlaceAndOutlivesItsSession) {
  ASSERT_EQ(load(), nullptr);
  ASSERT_EQ(kaon_context_create(session, &context), nullptr);
  kaon_session_free(std::exchange(session, nullptr));
  EXPECT_THAT(taken(kaon_context_run(context)), Pair(KAON_INVALID_ARGUMENT, HasSubstr("missing input 'x'")));
  ASSERT_EQ(kaon_context_set_input(context, "x", KAON_FLOAT32, x.data(), shape.data(), 2), nullptr);
  x[3] = 5;
  ASSERT_EQ(kaon_context_run(context), nullptr);

  const KaonTensor* y = kaon_context_output(context, 0);
  EXPECT_EQ(kaon_tensor_type(y), KAON_FLOAT32);
  EXPECT_THAT(std::vector(kaon_tensor_shape(y), kaon_tensor_shape(y) + kaon_tensor_rank(y)),
              ElementsAre(2, 2));
  const auto* values = static_cast<const float*>(kaon_tensor_data(y));
  EXPECT_THAT(std::vector(values, values + kaon_tensor_element_count(y)), ElementsAre(-1, -2, -3, -5));

  ASSERT_EQ(kaon_context_set_input(context, "x", KAON_INT32, x.data(), shape.data(), 2), nullptr);
  EXPECT_THAT(taken(kaon_context_run(context)), Pair(KAON_INVALID_ARGUMENT, HasSubstr("int32")));
  EXPECT_EQ(kaon_context_output(context, 0), nullptr);
}

TEST_F(CApi, OptionsReachTheSession) {
  std::string log;
  const auto append = [](void* text, KaonLogLevel, const char* message) {
    *static_cast<std::string*>(text) += message;
  };
  ASSERT_EQ(kaon_options_set_logger(options, KAON_INFO, append, &log), nullptr);
  ASSERT_EQ(kaon_options_set(options, "isa", "scalar"), nullptr);
  ASSERT_EQ(kaon_options_set(options, "threads", "0"), nullptr);
  EXPECT_THAT(taken(load()), Pair(KAON_INVALID_ARGUMENT, HasSubstr("threads is 0")));
  ASSERT_EQ(kaon_options_set(options, "threads", "2"), nullptr);
  ASSERT_EQ(load(), nullptr);
  EXPECT_THAT(log, HasSubstr("scalar"));
}

TEST_F(CApi, ARunOverTheMemoryLimitFailsAndTheNextRuns) {
  ASSERT_EQ(kaon_options_set(options, "memory_limit", "100000"), nullptr);
  ASSERT_EQ(load(), nullptr);
  ASSERT_EQ(kaon_context_create(session, &context), nullptr);
  const std::vector<float> many(40'000);
  const auto run = [&](std::int64_t rows) {
    const std::array<std::int64_t, 2> sizes{rows, 2};
    EXPECT_EQ(kaon_context_set_input(context, "x", KAON_FLOAT32, many.data(), sizes.data(), 2), nullptr);
    return kaon_context_run(context);
  };
  EXPECT_THAT(taken(run(20'000)), Pair(KAON_OUT_OF_MEMORY, HasSubstr("limit")));
  EXPECT_EQ(run(2), nullptr);
}

TEST_F(CApi, APathMayHoldAnyBytes) {
  const std::string path = testing::TempDir() + "modèle \xff " + std::to_string(getpid());
  std::ofstream(path) << model;
  EXPECT_EQ(kaon_session_from_file(path.c_str(), nullptr, &session), nullptr);
  std::filesystem::remove(path);
}

TEST_F(CApi, BadArgumentsAreErrors) {
  const auto invalid = [](const char* words) { return Pair(KAON_INVALID_ARGUMENT, HasSubstr(words)); };
  EXPECT_THAT(taken(kaon_options_set(options, "thread", "2")), invalid("unknown option"));
  EXPECT_THAT(taken(kaon_options_set(options, "threads", "two")), invalid("expected a number"));
  EXPECT_THAT(taken(kaon_options_set(options, "memory_limit", "-1")), invalid("expected a number"));
  EXPECT_THAT(taken(kaon_session_from_file(nullptr, nullptr, &session)), invalid("null"));
  EXPECT_THAT(taken(kaon_session_from_file("absent.onnx", nullptr, &session)),
              Pair(KAON_IO, HasSubstr("absent")));
  EXPECT_EQ(taken(kaon_session_from_bytes("text", 4, nullptr, &session)).first, KAON_INVALID_MODEL);

  ASSERT_EQ(load(), nullptr);
  ASSERT_EQ(kaon_context_create(session, &context), nullptr);
  const auto set = [&](const char* name, KaonType type, const void* data) {
    return taken(kaon_context_set_input(context, name, type, data, shape.data(), 2));
  };
  EXPECT_THAT(set("y", KAON_FLOAT32, x.data()), invalid("unknown input 'y'"));
  EXPECT_THAT(set("x", 257, x.data()), invalid("unknown element type"));
  EXPECT_THAT(set("x", KAON_FLOAT32, nullptr), invalid("is null"));
}

}  // namespace
}  // namespace kaon::test
