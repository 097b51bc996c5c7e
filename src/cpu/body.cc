#include "cpu/body.h"

namespace kaon::cpu {

Body::Run::Run(const Body& body, const Threads& threads)
    : body_(body), execution_(body.executable_, threads), inputs_(body.executable_.plan.inputs.size()) {
  for (const TensorView& input : inputs_) addresses_.push_back(&input);
}

void Body::Run::enter(const plan::Step& step, const Block& block, std::size_t first_capture) {
  body_.check();
  execution_.inherit(block.frame);
  for (TensorView& input : std::span(inputs_).last(body_.source_.captures)) {
    input = tensor_of(step, block, first_capture++);
  }
}

void Body::Run::run(OutputAllocator& outputs) { execution_.run(addresses_, outputs); }

}  // namespace kaon::cpu
