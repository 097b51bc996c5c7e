#include "session/runner.h"

#include <algorithm>

#include "base/fail.h"
#include "gpu/channel.h"
#include "gpu/settings.h"

namespace kaon {
namespace {

template <class Keep>
std::string list_names(const std::vector<TensorInfo>& inputs, const Keep& keep) {
  std::string names;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (keep(i)) names += text(names.empty() ? "'" : ", '", inputs[i].name, "'");
  }
  return names.empty() ? "none" : names;
}

// Asks for each output only once, though a call may start again.
class RecalledOutputs final : public OutputAllocator {
 public:
  RecalledOutputs(OutputAllocator& source, std::span<TensorView> given) : source_(source), given_(given) {
    std::ranges::fill(given_, TensorView());
  }

  void* allocate(std::size_t output, DataType type, const Shape& shape) override {
    TensorView& given = given_[output];
    if (given.data() == nullptr || given.shape() != shape)
      given = {type, source_.allocate(output, type, shape), shape};
    return const_cast<void*>(given.data());
  }

 private:
  OutputAllocator& source_;
  std::span<TensorView> given_;
};

}  // namespace

Runner::Runner(const Model& model)
    : model_(model),
      memory_(model.memory_limit),
      ledger_(model.profiler ? &model.profiler->ledger() : nullptr),
      channel_(model.gpu ? std::make_unique<gpu::Channel>(*model.gpu->device, model.gpu->cache) : nullptr),
      uses_variants_(model.variants != nullptr),
      ordered_(model.inputs.size() + model.overridable.size()),
      given_(model.outputs.size()) {
  start_afresh();
}

Runner::~Runner() = default;

std::size_t Runner::scratch_bytes() const {
  return memory_.held() + (channel_ ? channel_->scratch_bytes() : 0);
}
Traffic Runner::traffic() const { return channel_ ? channel_->traffic() : Traffic(); }

void Runner::start_afresh() {
  const Facilities facilities{model_.threads, memory_, &cancelled_, ledger_, channel_.get()};
  if (channel_) channel_->free_memory();
  const auto& variants = model_.variants ? model_.variants : model_.overriding;
  if (variants) variants_ = std::make_unique<VariantExecution>(*variants, facilities);
  if (!model_.variants) execution_ = std::make_unique<Executor>(model_.compiled, facilities);
}

void Runner::execute(OutputAllocator& outputs) {
  uses_variants_ ? variants_->run(ordered_, outputs)
                 : execution_->run(std::span(ordered_).first(model_.inputs.size()), outputs);
}

void Runner::attempt(OutputAllocator& outputs) try {
  if (channel_) channel_->begin_run();
  if (!model_.returns_made_text) return execute(outputs);
  TextKeeper keeper(outputs);
  execute(keeper);
  text_ = keeper.keep();
} catch (const Error& error) {
  if (error.code() == ErrorCode::OutOfMemory) start_afresh();
  throw;
}

void Runner::run(std::span<const Input> inputs, OutputAllocator& outputs) {
  const Ticks start = ledger_ != nullptr ? read_ticks() : 0;
  put_in_order(model_.inputs, inputs, ordered_, model_.overridable);
  const bool overrides = inputs.size() > model_.inputs.size();
  if (overrides && !variants_) {
    invalid_argument("to feed an initializer, load the model with the option 'overridable_initializers'");
  }
  uses_variants_ = overrides || !execution_;
  report_exhaustion([&] {
    if (memory_.finds_waste()) start_afresh();
    if (channel_) channel_->review_memory();
    // What earlier calls left must not make this one fail, so near the limit it gets a second chance.
    if (memory_.held() > model_.memory_limit / 64) {
      RecalledOutputs recalled(outputs, given_);
      try {
        attempt(recalled);
      } catch (const Error& error) {
        if (error.code() != ErrorCode::OutOfMemory) throw;
        attempt(recalled);
      }
    } else {
      attempt(outputs);
    }
    if (ledger_ != nullptr) ledger_->add_call(start, read_ticks());
  });
}

void put_in_order(const std::vector<TensorInfo>& expected, std::span<const Input> inputs,
                  std::vector<const TensorView*>& ordered, std::span<const TensorInfo> optional) {
  std::ranges::fill(ordered, nullptr);
  for (std::size_t given = 0; given < inputs.size(); ++given) {
    const std::string_view name = inputs[given].name;
    std::size_t index = given;
    if (index >= expected.size() || expected[index].name != name) {
      index = std::ranges::find(expected, name, &TensorInfo::name) - expected.begin();
    }
    if (index == expected.size())
      index += std::ranges::find(optional, name, &TensorInfo::name) - optional.begin();
    if (index == ordered.size()) {
      invalid_argument("unknown input '", name, "'; the model's inputs are ",
                       list_names(expected, [](std::size_t) { return true; }));
    }
    if (ordered[index] != nullptr) invalid_argument("input '", name, "' is given twice");
    ordered[index] = &inputs[given].tensor;
  }
  if (std::ranges::count(std::span(ordered).first(expected.size()), nullptr) > 0) {
    invalid_argument("missing input ",
                     list_names(expected, [&](std::size_t i) { return ordered[i] == nullptr; }));
  }
}

}  // namespace kaon
