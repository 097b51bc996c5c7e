// Tensors of strings. Text is returned without a NUL at its end.
#include <algorithm>

#include "ort/value.h"

namespace kaon::ort {
namespace {

std::string& string_at(const OrtValue& value, std::size_t index) {
  const std::span<std::string> strings = value.as_strings();
  if (index >= strings.size())
    invalid_argument("string ", index, " is asked of a tensor of ", strings.size());
  return strings[index];
}

std::size_t total_length(const OrtValue& value) {
  std::size_t total = 0;
  for (const std::string& element : value.as_strings()) total += element.size();
  return total;
}

void require_count(const OrtValue& value, std::size_t count) {
  if (count != value.as_strings().size()) {
    refuse(ORT_FAIL, "an array of ", count, " is given for a tensor of ", value.tensor.size(), " strings");
  }
}

void require_room(std::size_t room, std::size_t length) {
  if (room < length) refuse(ORT_FAIL, "a buffer of ", room, " bytes is given for ", length, " bytes of text");
}

}  // namespace

void define_strings(OrtApi& api) {
  using Value = const OrtValue&;
  define(api.FillStringTensor, [](Value value, const char* const* texts, std::size_t count) {
    require_count(value, count);
    std::transform(texts, texts + count, value.as_strings().begin(), required<const char>);
  });
  define(api.FillStringTensorElement,
         [](Value value, std::string_view text, std::size_t index) { string_at(value, index) = text; });
  define(api.GetResizedStringTensorElementBuffer,
         [](Value value, std::size_t index, std::size_t length, char*& out) {
           string_at(value, index).resize(length);
           out = string_at(value, index).data();
         });
  define(api.GetStringTensorDataLength, [](Value value, std::size_t& out) { out = total_length(value); });
  define(api.GetStringTensorContent,
         [](Value value, void* buffer, std::size_t room, std::size_t* offsets, std::size_t count) {
           require_count(value, count);
           require_room(room, total_length(value));
           std::size_t offset = 0;
           for (const std::string& element : value.as_strings()) {
             *offsets++ = offset;
             offset += element.copy(static_cast<char*>(buffer) + offset, element.size());
           }
         });
  define(api.GetStringTensorElementLength,
         [](Value value, std::size_t index, std::size_t& out) { out = string_at(value, index).size(); });
  define(api.GetStringTensorElement, [](Value value, std::size_t room, std::size_t index, void* buffer) {
    const std::string& element = string_at(value, index);
    require_room(room, element.size());
    element.copy(static_cast<char*>(buffer), element.size());
  });
}

}  // namespace kaon::ort
