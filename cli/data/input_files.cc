#include "data/input_files.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "data/names.h"
#include "data/test_case.h"
#include "formats/tensor_file.h"
#include "support/failure.h"
#include "support/text.h"

namespace kaon::cli {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> stored_names(std::span<const StoredTensor> tensors) {
  std::vector<std::string> names(tensors.size());
  std::ranges::transform(tensors, names.begin(), &StoredTensor::name);
  return names;
}

std::vector<StoredTensor> open_file_or_folder(const fs::path& path) {
  if (!fs::is_directory(path)) return open_tensor_file(path);
  std::vector<StoredTensor> tensors;
  for (const fs::path& file : data_files(path, "input")) tensors.push_back(open_tensor_file(file).front());
  if (tensors.empty()) {
    fail(ErrorCode::InvalidArgument,
         "{} holds no input_0.pb; give a data folder, such as CASE/test_data_set_0", path.string());
  }
  return tensors;
}

// Decides which stored tensor goes to which input.
class Matcher {
 public:
  explicit Matcher(std::span<const TensorInfo> inputs) : names_(names_of(inputs)), chosen_(inputs.size()) {}

  // NAME=FILE arguments go first, since they override what other files hold.
  void match(std::span<const std::string> arguments) {
    std::vector<fs::path> bare;
    for (const std::string& argument : arguments) {
      if (is_assignment(argument)) {
        assign(parse_assignment(names_, argument, "input"));
      } else {
        bare.emplace_back(argument);
      }
    }
    for (const fs::path& path : bare) match_by_name(path);
    std::erase_if(loose_, [&](const StoredTensor& tensor) { return match_by_position(tensor); });
    match_last_one();
  }

  const std::optional<StoredTensor>& chosen(std::size_t input) const { return chosen_[input]; }
  const std::vector<std::string>& unused() const { return unused_; }

 private:
  bool is_assignment(const std::string& argument) const {
    return match_assignment(names_, argument) ||
           (argument.find('=') != std::string::npos && !fs::exists(argument));
  }

  std::vector<std::string> missing_names() const {
    std::vector<std::string> missing;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (!chosen_[i]) missing.push_back(names_[i]);
    }
    return missing;
  }

  void choose(std::size_t input, const StoredTensor& tensor) {
    std::optional<StoredTensor>& slot = chosen_[input];
    if (slot) {
      fail(ErrorCode::InvalidArgument, "input '{}' is given twice: by {} and by {}", names_[input],
           slot->origin, tensor.origin);
    }
    slot = tensor;
  }

  void assign(const Assignment& assignment) {
    const std::vector<StoredTensor> tensors = open_file_or_folder(assignment.value);
    const std::vector<std::string> held = stored_names(tensors);
    const std::string& name = names_[assignment.index];
    const std::optional<std::size_t> index = tensors.size() == 1 ? 0 : index_of(held, name);
    if (!index) {
      fail(ErrorCode::InvalidArgument, "{} holds no '{}' (it holds {})", assignment.value, name,
           quoted_list(held));
    }
    choose(assignment.index, tensors[*index]);
    assigned_.insert(assignment.index);
  }

  bool is_overridden(const StoredTensor& tensor) const {
    const std::optional<std::size_t> named = index_of(names_, tensor.name);
    const std::optional<std::size_t> input = named ? named : tensor.position;
    return input && assigned_.contains(*input);
  }

  void match_by_name(const fs::path& path) {
    const std::vector<StoredTensor> tensors = open_file_or_folder(path);
    if (tensors.empty()) fail(ErrorCode::InvalidArgument, "{} holds no arrays", path.string());
    const bool names_inputs = std::ranges::any_of(
        tensors, [&](const StoredTensor& tensor) { return index_of(names_, tensor.name).has_value(); });
    for (const StoredTensor& tensor : tensors) {
      if (tensors.size() > 1 && is_overridden(tensor)) continue;
      if (const std::optional<std::size_t> input = index_of(names_, tensor.name)) {
        choose(*input, tensor);
      } else if (names_inputs && format_of(path) == FileFormat::Npz) {
        unused_.push_back(tensor.origin);  // an archive may hold other things too, such as labels
      } else {
        loose_.push_back(tensor);
      }
    }
  }

  bool match_by_position(const StoredTensor& tensor) {
    if (!tensor.position || *tensor.position >= names_.size() || chosen_[*tensor.position]) return false;
    choose(*tensor.position, tensor);
    return true;
  }

  void match_last_one() {
    if (loose_.empty()) return;
    const std::vector<std::string> missing = missing_names();
    if (loose_.size() > 1 || missing.size() != 1) {
      fail(ErrorCode::InvalidArgument, "cannot tell which input takes {}; use NAME=FILE (inputs left: {})",
           loose_[0].origin, quoted_list(missing));
    }
    *std::ranges::find_if(chosen_, [](const auto& slot) { return !slot; }) = loose_[0];
  }

  std::vector<std::string> names_;
  std::vector<std::optional<StoredTensor>> chosen_;
  std::set<std::size_t> assigned_;   // by NAME=FILE
  std::vector<StoredTensor> loose_;  // whose names are those of no input
  std::vector<std::string> unused_;
};

}  // namespace

InputSlots read_input_files(std::span<const TensorInfo> inputs, std::span<const std::string> arguments,
                            Console& console) {
  Matcher matcher(inputs);
  matcher.match(arguments);
  for (const std::string& origin : matcher.unused())
    console.note(origin + " is not an input, and is ignored");

  InputSlots slots(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<StoredTensor>& stored = matcher.chosen(i);
    if (!stored) continue;
    console.set_status("reading " + stored->origin);
    slots[i] = concerning(fmt::format("input '{}' from {}", inputs[i].name, stored->origin),
                          [&] { return stored->read(inputs[i].type); });
  }
  return slots;
}

}  // namespace kaon::cli
