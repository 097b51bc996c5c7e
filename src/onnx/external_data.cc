#include "onnx/external_data.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <system_error>

#include "base/fail.h"

namespace kaon::onnx {
namespace {

namespace fs = std::filesystem;

std::uint64_t parse_size(std::string_view key, std::string_view digits) {
  std::uint64_t value = 0;
  const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || stop != digits.data() + digits.size()) {
    invalid_model("the external data's ", key, " is '", digits, "', which is not a size");
  }
  return value;
}

bool leaves_folder(const fs::path& relative) {
  return relative.empty() || relative.is_absolute() || *relative.lexically_normal().begin() == "..";
}

struct Place {
  std::string_view location;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> length;
};

Place place_of(const proto::Entries& entries) {
  Place place;
  for (const auto& [key, value] : entries) {
    if (key == "location") place.location = value;
    if (key == "offset") place.offset = parse_size(key, value);
    if (key == "length") place.length = parse_size(key, value);
  }
  if (place.location.empty()) invalid_model("the external data has no location");
  return place;
}

struct FoundFile {
  fs::path path;
  std::uint64_t size;
};

FoundFile find_file(std::string_view location, const DataSource& source) {
  if (source.folder.empty()) {
    invalid_model("the data is in the external file '", location, "', and no folder was given to look in");
  }
  const auto require_inside = [&](bool is_inside) {
    if (!is_inside) invalid_model("the external data file '", location, "' is outside the model's folder");
  };
  require_inside(!leaves_folder(location));
  std::error_code absent;  // as for a model in memory
  const fs::path linked_folder = fs::canonical(source.model, absent).parent_path();
  fs::path path = source.folder / location;
  try {
    if (!linked_folder.empty() && !fs::exists(path) && fs::exists(linked_folder / location)) {
      path = linked_folder / location;
    }
    path = fs::canonical(path);
    const auto is_in = [&](const fs::path& folder) {
      return !folder.empty() && !leaves_folder(path.lexically_relative(fs::canonical(folder)));
    };
    require_inside(is_in(source.folder) || is_in(linked_folder));
    return {path, fs::file_size(path)};
  } catch (const fs::filesystem_error& error) {
    fail(ErrorCode::Io, "cannot read the external data file '", path.string(), "': ", error.code().message());
  }
}

class Keeper {
 public:
  Keeper(const DataSource& source, DataSource::Files& files) : source_(source), files_(files) {}

  template <class Part>
  void visit(const std::vector<Part>& parts) {
    for (const Part& part : parts) visit(part);
  }
  void visit(const proto::Graph& graph) {
    visit(graph.initializers);
    visit(graph.sparse_initializers);
    visit(graph.nodes);
  }

 private:
  void visit(const proto::Function& function) {
    visit(function.defaults);
    visit(function.nodes);
  }
  void visit(const proto::Node& node) { visit(node.attributes); }
  void visit(const proto::Attribute& attribute) {
    visit(attribute.tensors);
    visit(attribute.sparse_tensors);
    visit(attribute.graphs);
  }
  void visit(const proto::SparseTensor& tensor) {
    visit(tensor.values);
    visit(tensor.indices);
  }
  void visit(const proto::Tensor& tensor) {
    if (!tensor.is_external) return;
    const std::string_view location = place_of(tensor.external_data).location;
    if (!files_.contains(location)) files_.emplace(location, read_file(find_file(location, source_).path));
  }

  const DataSource& source_;
  DataSource::Files& files_;
};

}  // namespace

DataSource keep_files(const proto::Model& model, DataSource source) {
  const auto files = std::make_shared<DataSource::Files>();
  Keeper keeper(source, *files);
  keeper.visit(model.graph);
  keeper.visit(model.functions);
  source.kept = files;
  return source;
}

void ExternalData::open(std::string_view location) {
  if (location == location_) return;
  location_.clear();
  if (source_.kept) {
    const std::span<const std::byte> bytes = source_.kept->at(std::string(location)).bytes;
    kept_ = bytes.data();
    file_size_ = bytes.size();
  } else {
    const FoundFile found = find_file(location, source_);
    file_.emplace(found.path);
    file_size_ = found.size;
  }
  location_ = location;
}

void ExternalData::copy(std::string_view chunk, char* target) const {
  if (source_.outlined != nullptr) {
    source_.outlined->copy(chunk, target);
  } else {
    chunk.copy(target, chunk.size());
  }
}

Tensor ExternalData::read(const proto::Entries& entries, DataType type, const Shape& shape) {
  const auto [location, offset, length] = place_of(entries);
  open(location);
  const auto count = static_cast<std::uint64_t>(shape.element_count());
  if (offset > file_size_ || (file_size_ - offset) / size_of(type) < count) {
    invalid_model("the external data file '", location, "' is too short: it has ", file_size_,
                  " bytes, and should hold ", type, " ", to_string(shape), " from offset ", offset);
  }
  const std::uint64_t size = count * size_of(type);
  if (length && *length != size) invalid_model("the external data has length ", *length, ", expected ", size);

  bytes_read_ += size;
  Tensor tensor(type, shape);
  if (source_.kept) {
    std::copy_n(kept_ + offset, size, static_cast<std::byte*>(tensor.mutable_data()));
  } else {
    file_->read(offset, {static_cast<char*>(tensor.mutable_data()), size});
  }
  return tensor;
}

}  // namespace kaon::onnx
