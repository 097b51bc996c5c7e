#pragma once

#include "gpu/cuda/api.h"
#include "gpu/driver.h"

namespace kaon::gpu::cuda {

std::unique_ptr<Stream> make_stream(Handle context, std::optional<void*> given);

}  // namespace kaon::gpu::cuda
