#include "onnx/string_operators.h"

#include <algorithm>
#include <array>

namespace kaon::onnx {

bool takes_strings(const Operator& entry) {
  constexpr auto kNames = std::to_array<std::string_view>({"ArrayFeatureExtractor",
                                                           "Cast",
                                                           "CastLike",
                                                           "CategoryMapper",
                                                           "Compress",
                                                           "Concat",
                                                           "Expand",
                                                           "Flatten",
                                                           "Gather",
                                                           "GatherElements",
                                                           "GatherND",
                                                           "Identity",
                                                           "LabelEncoder",
                                                           "OneHotEncoder",
                                                           "Reshape",
                                                           "Shape",
                                                           "Size",
                                                           "Slice",
                                                           "Split",
                                                           "Squeeze",
                                                           "TfIdfVectorizer",
                                                           "Tile",
                                                           "Transpose",
                                                           "Unsqueeze",
                                                           "Where"});
  return std::ranges::find(kNames, entry.name) != kNames.end();
}

}  // namespace kaon::onnx
