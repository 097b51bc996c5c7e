// An ELF filter: it lists the exports of libonnxruntime.so.1, and the loader takes them from there. It stands
// under that library's other names, since a wheel would turn each symbolic link into a full copy.
#include "kaon/export.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
KAON_API void OrtGetApiBase() {}
KAON_API void OrtSessionOptionsAppendExecutionProvider_CPU() {}
KAON_API void OrtSessionOptionsAppendExecutionProvider_CUDA() {}
}
// NOLINTEND(readability-identifier-naming)
