# cmake -DFOLDER=... -DOUTPUT=... -P embed_kernels.cmake: writes gpu::kernel_file, with the folder's files as text.
file(GLOB names RELATIVE ${FOLDER} ${FOLDER}/*)
set(cases "")
foreach(name IN LISTS names)
  file(READ ${FOLDER}/${name} content)
  string(APPEND cases "  if (name == \"${name}\") return R\"kernel(${content})kernel\";\n")
endforeach()
file(WRITE ${OUTPUT} "#include <stdexcept>\n#include <string_view>\n\nnamespace kaon::gpu {\n
std::string_view kernel_file(std::string_view name) {\n${cases}  throw std::logic_error(\"no such kernel file\");\n}\n}\n")
