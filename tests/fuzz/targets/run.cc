// Loads a model in two ways, and runs it on inputs of two sizes. The sanitizers cannot see inside a context's
// scratch memory, so results are compared too: a stray read or write there changes them.
#include <sys/time.h>

#include <atomic>
#include <cmath>
#include <csignal>
#include <optional>

#include "fuzz/targets/message.h"
#include "fuzz/targets/mutator.h"
#include "fuzz/targets/target.h"
#include "kaon/elements.h"
#include "kaon/kaon.h"

namespace kaon::fuzz {

const unsigned kPercentOfByteMutations = 3;

namespace {

constexpr std::int64_t kMostInputElements = 1 << 15;

using Outputs = std::optional<std::vector<Tensor>>;

// An example's data are repeated to fill the shape.
Tensor filled(DataType type, const Shape& shape, std::string data) {
  if (type == DataType::String) {
    std::vector<std::string_view> texts(shape.element_count());
    for (std::size_t i = 0; i < texts.size(); ++i) texts[i] = std::array{"a", "", "b c", "é"}[i % 4];
    return {texts, shape};
  }
  if (data.empty()) data = '\0';
  Tensor tensor(type, shape);
  auto* bytes = static_cast<char*>(tensor.mutable_data());
  for (std::size_t i = 0; i < tensor.byte_size(); ++i)
    bytes[i] = static_cast<char>(data[i % data.size()] & (type == DataType::Bool ? 1 : -1));
  return tensor;
}

// Open axes have the example's sizes, each changed by `resize`. Nothing if they are too large.
template <class Resize>
std::optional<std::vector<Tensor>> make_inputs(const Session& session, Field& model, const Resize& resize) {
  std::vector<Tensor> tensors;
  for (const TensorInfo& input : session.inputs()) {
    Field example{.kind = Field::Kind::Tensor};
    for (Field* candidate : model.children(field::kExample)) {
      if (candidate->child(field::kTensorName).bytes == input.name) example = *candidate;
    }
    const std::vector<Field*> given = example.children(field::kDims);
    std::vector<std::int64_t> sizes;
    for (std::size_t axis = 0; axis < (input.shape.empty() ? given.size() : input.shape.size()); ++axis) {
      const std::int64_t open =
          resize(axis < given.size() ? static_cast<std::int64_t>(given[axis]->bits % 512) : 3);
      sizes.push_back(input.shape.empty() ? open : input.shape[axis].size.value_or(open));
    }
    Shape shape;
    if (!accepted([&] { shape = Shape(sizes); }) || shape.element_count() > kMostInputElements) return {};
    tensors.push_back(filled(input.type, shape, example.child(field::kRawData).bytes));
  }
  return tensors;
}

// Cancels a run that loops for long.
class Watchdog {
 public:
  explicit Watchdog(Context& context) {
    watched = &context;
    std::signal(SIGVTALRM,
                [](int) { watched.load()->cancel(); });  // NOLINT(bugprone-signal-handler): a store
    set_timer(30'000);
  }
  ~Watchdog() {
    set_timer(0);
    watched.load()->resume();
  }

 private:
  static void set_timer(long microseconds) {
    const itimerval timer{.it_value = {0, microseconds}};
    setitimer(ITIMER_VIRTUAL, &timer, nullptr);
  }

  static inline std::atomic<Context*> watched;
};

// Which NaN comes out is not promised.
Tensor with_one_nan(const TensorView& output) {
  Tensor tensor(output);
  if (tensor.type() == DataType::String) return tensor;
  visit_type(tensor.type(), [&]<class T>(T) {
    if constexpr (!std::is_integral_v<T>) {
      for (T& value : tensor.mutable_values<T>()) {
        if (std::isnan(widen(value))) value = T(NAN);
      }
    }
  });
  return tensor;
}

Outputs run(const Session& session, Context& context, const std::vector<Tensor>& tensors) {
  std::vector<Input> inputs;
  inputs.reserve(tensors.size());
  for (const Tensor& tensor : tensors) inputs.push_back({session.inputs()[inputs.size()].name, tensor});
  std::span<const TensorView> views;
  const Watchdog watchdog(context);
  if (!accepted([&] { views = context.run(inputs); })) return {};
  std::vector<Tensor> outputs;
  for (const TensorView& view : views) outputs.push_back(with_one_nan(view));
  return outputs;
}

SessionOptions other_options(std::uint64_t choice) {
  SessionOptions options{
      .isa = choice % 2 == 0 ? "scalar" : "avx2", .rewrite = choice % 8 < 6, .memory_limit = kMemoryLimit};
  if (choice % 4 < 2) {
    options.threads = 3;
    options.parallel_for = [](int count, const std::function<void(int)>& task) {
      while (count > 0) task(--count);
    };
  }
  return options;
}

void test(Bytes file) {
  std::optional<Field> model = parse_model(as_text(file));
  if (!model) return;
  const std::uint64_t choice = model->child(field::kChoice).bits;
  const SessionOptions options = other_options(choice);
  std::optional<Session> usual, other;
  if (!accepted([&] {
        usual.emplace(std::as_bytes(file), SessionOptions{.memory_limit = kMemoryLimit});
        other.emplace(std::as_bytes(file), options);
      })) {
    return;
  }
  const auto event = make_inputs(*usual, *model, [](std::int64_t size) { return size; });
  const auto resized = make_inputs(*usual, *model, [&](std::int64_t size) {
    return std::array<std::int64_t, 4>{size + 17, size / 2, 1, 3 * size}[(choice / 8 + size) % 4];
  });
  if (!event || !resized) return;

  const bool is_random = std::ranges::any_of(
      std::array{"Random", "Bernoulli", "Multinomial", "Dropout"},
      [&](const char* word) { return as_text(file).find(word) != std::string_view::npos; });
  // One of the two may be cancelled, or lack memory.
  const auto compare = [&](const Outputs& a, const Outputs& b) {
    if (!a || !b || is_random || !options.rewrite) return;
    promise(std::ranges::equal(*a, *b, same_bits),
            "the bits are the same on every CPU, and after any other run");
  };
  Context context(*usual), other_context(*other);
  const Outputs first = run(*usual, context, *event), second = run(*usual, context, *resized);
  compare(second, run(*other, other_context, *resized));
  compare(first, run(*other, other_context, *event));
}

}  // namespace
}  // namespace kaon::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  kaon::fuzz::test({data, size});
  return 0;
}
