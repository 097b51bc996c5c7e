#pragma once

#include <optional>
#include <string_view>

namespace kaon::onnx {

// Recognises the files that get mistaken for a model: "a ROOT file".
std::optional<std::string_view> identify_foreign_file(std::string_view contents);

}  // namespace kaon::onnx
