#include "onnx/foreign_file.h"

#include <array>
#include <cstddef>

namespace kaon::onnx {
namespace {

struct Signature {
  std::size_t offset;
  std::string_view magic;
  std::string_view kind;
};

constexpr auto kSignatures = std::to_array<Signature>({
    {0, "version https://git-lfs", "a Git LFS pointer; run 'git lfs pull' to fetch the model"},
    {0, "/annex/objects/", "a git-annex pointer; run 'git annex get' to fetch the model"},
    {0, "PK\x03\x04", "a zip archive, such as a PyTorch checkpoint or a Keras model; export it to ONNX"},
    {0, "\x80\x02", "a Python pickle, such as a PyTorch checkpoint; export it to ONNX"},
    {0, "\x80\x03", "a Python pickle; export the model to ONNX"},
    {0, "\x80\x04", "a Python pickle; export the model to ONNX"},
    {0, "\x80\x05", "a Python pickle; export the model to ONNX"},
    {0, "root", "a ROOT file"},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model; export it to ONNX"},
    {0, "\x93NUMPY", "a NumPy array"},
    {0, "\x1f\x8b", "a gzip archive; unpack it"},
    {4, "ORTM", "a model in ONNX Runtime's .ort format; use the .onnx file that it was made from"},
    {4, "TFL3", "a TensorFlow Lite model; export it to ONNX"},
    {8, "{\"", "a safetensors file, which holds weights but no graph"},
    {257, "ustar", "a tar archive; unpack it"},
    {0, "<", "an XML or HTML document"},
    {0, "{", "a JSON document"},
});

}  // namespace

std::optional<std::string_view> identify_foreign_file(std::string_view contents) {
  for (const auto& [offset, magic, kind] : kSignatures) {
    if (contents.size() > offset && contents.substr(offset).starts_with(magic)) return kind;
  }
  return std::nullopt;
}

}  // namespace kaon::onnx
