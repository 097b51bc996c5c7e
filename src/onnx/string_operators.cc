#include "onnx/string_operators.h"

#include "base/fail.h"

namespace kaon::onnx {

bool takes_strings(const Operator& entry) {
  constexpr std::string_view kNames =
      " ArrayFeatureExtractor Cast CastLike CategoryMapper Compress Concat ConcatFromSequence DynamicSlice "
      "Equal Expand ExpandDims Flatten Gather GatherElements GatherND Identity LabelEncoder Loop OneHot "
      "OneHotEncoder Optional OptionalGetElement OptionalHasElement RegexFullMatch Reshape "
      "ReverseSequence Scan Scatter ScatterElements ScatterND SequenceConstruct SequenceInsert Shape Size "
      "Slice Split SplitToSequence Squeeze StringConcat StringNormalizer StringSplit TfIdfVectorizer Tile "
      "Tokenizer Transpose Unique Unsqueeze Where ";
  return kNames.find(text(' ', entry.name, ' ')) != std::string_view::npos;
}

}  // namespace kaon::onnx
