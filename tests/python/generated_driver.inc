// Runs a generated session on the calls in stdin, and writes the results to stdout. A call is a count of tensors,
// then each one's type, rank, sizes, byte count and bytes. An error is -1 and its message.
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

#include <kaon/standalone.h>

namespace driver {

inline std::int64_t read_number() {
  std::int64_t number = -1;
  return std::fread(&number, sizeof number, 1, stdin) == 1 ? number : -1;
}

inline void write_number(std::int64_t number) { std::fwrite(&number, sizeof number, 1, stdout); }

inline void write_bytes(const std::string& bytes) {
  write_number(std::ssize(bytes));
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
}

inline kaon::Tensor read_tensor() {
  const auto type = static_cast<kaon::DataType>(read_number());
  std::vector<std::int64_t> sizes(read_number());
  for (std::int64_t& size : sizes) size = read_number();
  std::vector<char> bytes(read_number());
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), stdin));
  if (type != kaon::DataType::String) return kaon::Tensor(kaon::TensorView(type, bytes.data(), kaon::Shape(sizes)));
  std::vector<std::string_view> texts;
  for (std::size_t at = 0; at < bytes.size(); at += texts.back().size() + 1) texts.emplace_back(&bytes[at]);
  return {texts, kaon::Shape(sizes)};
}

inline void write_tensor(const kaon::TensorView& tensor) {
  write_number(static_cast<int>(tensor.type()));
  write_number(static_cast<std::int64_t>(tensor.shape().rank()));
  for (const std::int64_t size : tensor.shape()) write_number(size);
  std::string bytes;
  if (tensor.type() == kaon::DataType::String) {
    for (const char* text : tensor.values<const char*>()) bytes.append(text).push_back('\0');
  } else {
    bytes.assign(static_cast<const char*>(tensor.data()), tensor.byte_size());
  }
  write_bytes(bytes);
}

template <class Session, class... Weights>
int serve(const Weights&... weights) try {
  const Session session(weights...);
  kaon::standalone::Workspace workspace;
  for (std::int64_t count = 0; (count = read_number()) >= 0;) {
    std::vector<kaon::Tensor> tensors;
    while (std::ssize(tensors) < count) tensors.push_back(read_tensor());
    try {
      const auto outputs = session.run(workspace, std::vector<kaon::TensorView>(tensors.begin(), tensors.end()));
      write_number(std::ssize(outputs));
      for (const kaon::TensorView& output : outputs) write_tensor(output);
    } catch (const kaon::Error& error) {
      write_number(-1);
      write_bytes(error.what());
    }
  }
  if constexpr (requires { session.profile(); }) std::fputs(to_table(session.profile()).c_str(), stderr);
  return 0;
} catch (const kaon::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}

}  // namespace driver
