# Instrumented builds: see docs/robustness.md.

# Sets `flags` to what compiles and links with `sanitizers`, a list as -fsanitize takes it.
function(kaon_sanitizer_flags flags sanitizers)
  set(${flags} -fsanitize=${sanitizers} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1 -D_GLIBCXX_ASSERTIONS
      PARENT_SCOPE)
endfunction()

# For kernels that are compiled with vectors. Their unrolled loops take four times as long to compile with every
# check, and the scalar build of the same sources has them all.
function(kaon_sanitize_lightly target)
  if(KAON_SANITIZE MATCHES address AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    target_compile_options(${target} PRIVATE -fno-sanitize=undefined,fuzzer-no-link
                           -fsanitize-address-outline-instrumentation -fno-sanitize-address-use-after-scope)
  endif()
endfunction()

if(KAON_SANITIZE)
  kaon_sanitizer_flags(flags ${KAON_SANITIZE})
  add_compile_options(${flags})
  add_link_options(${flags})
  string(REPLACE "-O2" "-O1" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
endif()
if(KAON_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
