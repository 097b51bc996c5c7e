// GLSL to SPIR-V, by glslang.
#pragma once

#include <string>

namespace kaon::gpu::vulkan {

std::string compiler_identity();
std::string compile_glsl(const std::string& source);

}  // namespace kaon::gpu::vulkan
