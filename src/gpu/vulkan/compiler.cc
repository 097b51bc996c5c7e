#include "gpu/vulkan/compiler.h"

#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>

#include <memory>

#include "gpu/library.h"

namespace kaon::gpu::vulkan {
namespace {

struct Glslang {
  Library library{{"libglslang.so.16"}, "glslang 16, which compiles Vulkan kernels"};
  Library limits{{"libglslang-default-resource-limits.so.16"}, "a part of glslang 16"};
};

#define KAON_GLSLANG(name) glslang().library.find<decltype(glslang_##name)>("glslang_" #name)

const Glslang& glslang() {
  static const Glslang opened = [] {
    const Glslang made;
    made.library.find<int()>("glslang_initialize_process")();
    return made;
  }();
  return opened;
}

}  // namespace

std::string compiler_identity() {
  glslang_version_t version{};
  KAON_GLSLANG(get_version)(&version);
  return text("glslang ", version.major, '.', version.minor, '.', version.patch, '\n');
}

std::string compile_glsl(const std::string& source) {
  const glslang_input_t input{
      .language = GLSLANG_SOURCE_GLSL,
      .stage = GLSLANG_STAGE_COMPUTE,
      .client = GLSLANG_CLIENT_VULKAN,
      .client_version = GLSLANG_TARGET_VULKAN_1_3,
      .target_language = GLSLANG_TARGET_SPV,
      .target_language_version = GLSLANG_TARGET_SPV_1_5,
      .code = source.c_str(),
      .default_version = 460,
      .default_profile = GLSLANG_NO_PROFILE,
      .resource = glslang().limits.find<decltype(glslang_default_resource)>("glslang_default_resource")()};
  const std::shared_ptr<glslang_shader_t> shader(KAON_GLSLANG(shader_create)(&input),
                                                 KAON_GLSLANG(shader_delete));
  if (KAON_GLSLANG(shader_preprocess)(shader.get(), &input) == 0 ||
      KAON_GLSLANG(shader_parse)(shader.get(), &input) == 0) {
    fail(ErrorCode::Device,
         "glslang cannot compile a kernel: ", KAON_GLSLANG(shader_get_info_log)(shader.get()));
  }
  const std::shared_ptr<glslang_program_t> program(KAON_GLSLANG(program_create)(),
                                                   KAON_GLSLANG(program_delete));
  KAON_GLSLANG(program_add_shader)(program.get(), shader.get());
  if (KAON_GLSLANG(program_link)(program.get(), GLSLANG_MSG_SPV_RULES_BIT | GLSLANG_MSG_VULKAN_RULES_BIT) ==
      0) {
    fail(ErrorCode::Device,
         "glslang cannot link a kernel: ", KAON_GLSLANG(program_get_info_log)(program.get()));
  }
  glslang_spv_options_t options{.disable_optimizer = true};  // every driver has its own
  KAON_GLSLANG(program_SPIRV_generate_with_options)(program.get(), input.stage, &options);
  return {reinterpret_cast<const char*>(KAON_GLSLANG(program_SPIRV_get_ptr)(program.get())),
          KAON_GLSLANG(program_SPIRV_get_size)(program.get()) * sizeof(unsigned)};
}

}  // namespace kaon::gpu::vulkan
