#include "data/call_inputs.h"

#include "data/test_case.h"
#include "support/failure.h"
#include "support/text.h"

namespace kaon::cli {

namespace fs = std::filesystem;

bool asks_for_random(const InputOptions& options) {
  const RandomOptions& values = options.values;
  return options.random || !values.sizes.empty() || !values.shapes.empty() || !values.ranges.empty();
}

std::vector<Tensor> gather_inputs(std::span<const TensorInfo> inputs, const InputOptions& options,
                                  Console& console) {
  console.set_status("reading the inputs");
  InputSlots slots = read_input_files(inputs, options.files, console);
  if (options.files.empty() || asks_for_random(options)) {
    console.set_status("drawing random inputs");
    fill_random_inputs(inputs, options.values, slots, console);
  }
  std::vector<Tensor> tensors;
  std::vector<std::string> missing;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (std::optional<Tensor>& slot = slots[i]) {
      tensors.push_back(std::move(*slot));
    } else {
      missing.push_back(inputs[i].name);
    }
  }
  if (!missing.empty()) {
    fail(ErrorCode::InvalidArgument, "no file gives {}; add NAME=FILE, or --random", quoted_list(missing));
  }
  return tensors;
}

fs::path model_of(const fs::path& target) {
  return fs::is_directory(target) ? open_case(target).model : target;
}

std::vector<std::vector<Tensor>> gather_calls(const fs::path& target, std::span<const TensorInfo> inputs,
                                              const InputOptions& options, std::size_t most,
                                              Console& console) {
  std::vector<std::vector<Tensor>> calls;
  if (!fs::is_directory(target) || !options.files.empty() || asks_for_random(options)) {
    calls.push_back(gather_inputs(inputs, options, console));
    return calls;
  }
  console.set_status("reading the inputs");
  for (const fs::path& data_set : open_case(target).data_sets) {
    if (calls.size() == most) break;
    calls.push_back(
        concerning(data_set.filename().string(), [&] { return read_data_set(data_set, "input", inputs); }));
  }
  return calls;
}

}  // namespace kaon::cli
