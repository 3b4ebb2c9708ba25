# Settings that every target shares.
add_library(usvm_options INTERFACE)
target_include_directories(usvm_options INTERFACE "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}")
target_include_directories(usvm_options SYSTEM INTERFACE ${OpenCL_INCLUDE_DIRS})
target_compile_definitions(
  usvm_options INTERFACE CL_TARGET_OPENCL_VERSION=300 CL_ENABLE_BETA_EXTENSIONS CL_USE_DEPRECATED_OPENCL_1_1_APIS
                         CL_USE_DEPRECATED_OPENCL_1_2_APIS USVM_VERSION="${PROJECT_VERSION}")
target_compile_options(usvm_options INTERFACE -Wall -Wextra -Wno-missing-field-initializers
                                              $<$<BOOL:${USVM_WERROR}>:-Werror>)
target_link_libraries(usvm_options INTERFACE fmt::fmt-header-only Threads::Threads ${CMAKE_DL_LIBS})
# A driver may need a newer C++ runtime than the system's, and cannot load it once the system's is in the process.
target_link_options(usvm_options INTERFACE -static-libstdc++ -static-libgcc "LINKER:--exclude-libs,ALL")
if(USVM_SANITIZE)
  target_compile_options(usvm_options INTERFACE -fsanitize=${USVM_SANITIZE} -fno-sanitize-recover=all -g1 -O1)
  target_link_options(usvm_options INTERFACE -fsanitize=${USVM_SANITIZE})
endif()

# A loader layer, built where the programs look for it. It must not link the loader: calls go down through `next`.
function(usvm_layer name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE usvm_layer_base)
  target_link_options(${name} PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/layers/base/exports.map")
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/usvm")
endfunction()

set(USVM_GENERATED "${PROJECT_BINARY_DIR}/generated")
file(GLOB_RECURSE USVM_CATALOGUE CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/expected/*.ini")

# Runs a generator from scripts/ at build time. It gets the output folder, then the inputs.
function(usvm_generate script)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "OUTPUTS;INPUTS")
  list(TRANSFORM arg_OUTPUTS PREPEND "${USVM_GENERATED}/")
  file(GLOB shared_code "${PROJECT_SOURCE_DIR}/scripts/usvm_build/*.py")
  add_custom_command(
    OUTPUT ${arg_OUTPUTS}
    COMMAND Python3::Interpreter -B "${PROJECT_SOURCE_DIR}/scripts/${script}" "${USVM_GENERATED}" ${arg_INPUTS}
    DEPENDS "${PROJECT_SOURCE_DIR}/scripts/${script}" ${shared_code} ${arg_INPUTS}
    COMMENT "Running ${script}"
    VERBATIM)
endfunction()
