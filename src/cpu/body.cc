#include "cpu/body.h"

namespace kaon::cpu {

Body::Run::Run(const Body& body, const Frame& outer)
    : body_(body), run_(body.program_->start(outer)), inputs_(body.program_->input_count()) {
  for (const TensorView& input : inputs_) addresses_.push_back(&input);
}

void Body::Run::enter(const plan::Step& step, const Block& block, std::size_t first_capture) {
  body_.check();
  run_->inherit(block.frame);
  for (TensorView& input : std::span(inputs_).last(body_.source_.captures)) {
    input = tensor_of(step, block, first_capture++);
  }
}

void Body::Run::run(OutputAllocator& outputs) { run_->run(addresses_, outputs); }

}  // namespace kaon::cpu
