#include "ort/session.h"

struct OrtModelMetadata : kaon::Metadata {};

namespace kaon::ort {
namespace {

using Self = const OrtModelMetadata&;

template <std::string Metadata::* kField, class Function>
void define_text(Function& function) {
  define(function, [](Self metadata, OrtAllocator& allocator, char*& out) {
    out = copy_text(allocator, metadata.*kField).release();
  });
}

// Null if there are none.
char** copy_keys(Self metadata, OrtAllocator& allocator) {
  if (metadata.custom.empty()) return nullptr;
  std::vector<Allocated<char>> keys;
  keys.reserve(metadata.custom.size());
  for (const auto& [key, value] : metadata.custom) keys.push_back(copy_text(allocator, key));
  Allocated<char*> array = allocate<char*>(allocator, keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) array[i] = keys[i].release();
  return array.release();
}

}  // namespace

void define_metadata(OrtApi& api) {
  define(api.SessionGetModelMetadata, [](const OrtSession& session, OrtModelMetadata*& out) {
    out = new OrtModelMetadata{session.engine.metadata()};
  });
  define_text<&Metadata::producer_name>(api.ModelMetadataGetProducerName);
  define_text<&Metadata::graph_name>(api.ModelMetadataGetGraphName);
  define_text<&Metadata::domain>(api.ModelMetadataGetDomain);
  define_text<&Metadata::description>(api.ModelMetadataGetDescription);
  define_text<&Metadata::graph_description>(api.ModelMetadataGetGraphDescription);
  define(api.ModelMetadataGetVersion, [](Self metadata, std::int64_t& out) { out = metadata.version; });
  define(api.ModelMetadataLookupCustomMetadataMap,
         [](Self metadata, OrtAllocator& allocator, std::string_view key, char*& out) {
           const auto found = metadata.custom.find(std::string(key));
           out = found != metadata.custom.end() ? copy_text(allocator, found->second).release() : nullptr;
         });
  define(api.ModelMetadataGetCustomMetadataMapKeys,
         [](Self metadata, OrtAllocator& allocator, char**& keys, std::int64_t& count) {
           keys = copy_keys(metadata, allocator);
           count = std::ssize(metadata.custom);
         });
  define_release(api.ReleaseModelMetadata);
}

}  // namespace kaon::ort
