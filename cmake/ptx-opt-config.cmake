# find_package(ptx-opt) gives the targets ptx-opt::library, ptx-opt::ptx-opt, ptx-opt::ptx-opt-ptxas and
# ptx-opt::ptx-equiv, and this function.
include(${CMAKE_CURRENT_LIST_DIR}/ptx-opt-targets.cmake)

# ptx_opt_optimize(TARGET [OPTION...])
#
# Optimizes the PTX of the target's CUDA sources: what ptxas assembles, what is embedded, and what
# CUDA_PTX_COMPILATION writes. The options are those of ptx-opt-ptxas, such as --measure. With nvcc, this replaces the
# target's CUDA_COMPILER_LAUNCHER.
function(ptx_opt_optimize target)
  if(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA")
    set(forward -Xptxas)
    set(shadow ${CMAKE_BINARY_DIR}/ptx-opt-cuda)
    get_target_property(program ptx-opt::ptx-opt LOCATION)
    execute_process(COMMAND ${program} --shadow-toolkit ${shadow} --cuda-path ${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}
      COMMAND_ERROR_IS_FATAL ANY)
    set_property(TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER
      ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/swap-compiler ${shadow}/bin/nvcc)
  elseif(CMAKE_CUDA_COMPILER_ID STREQUAL "Clang")
    set(forward -Xcuda-ptxas)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--ptxas-path=$<TARGET_FILE:ptx-opt::ptx-opt-ptxas>>)
    list(PREPEND ARGN --ptxas=${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}/bin/ptxas)
  else()
    message(FATAL_ERROR "ptx_opt_optimize needs the CUDA language enabled, with nvcc or clang")
  endif()

  # The file that ptxas gets is the compiler's own, so it can be rewritten in place.
  foreach(option IN ITEMS --in-place ${ARGN})
    if(NOT option MATCHES "^--[^,]+$")
      message(FATAL_ERROR "ptx_opt_optimize: '${option}' is not one --option or --option=value without commas")
    endif()
    string(REGEX REPLACE "^--" "--ptx-opt-" option "${option}")
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:SHELL:${forward} \"${option}\">")
  endforeach()
endfunction()
