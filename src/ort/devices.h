#pragma once

#include "ort/session_options.h"

namespace kaon::ort {

// Throws if the machine lacks that GPU.
OrtCUDAProviderOptionsV2 checked(const OrtCUDAProviderOptionsV2& cuda);

// Sets options from their text.
void update(OrtCUDAProviderOptionsV2& cuda, const char* const* keys, const char* const* values,
            std::size_t count);

}  // namespace kaon::ort
