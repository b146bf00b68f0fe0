# A user's project, which the tests build against an installed ptx-opt.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C)
find_package(ptx-opt 0.1 REQUIRED)

add_executable(example ../../../driver/library/example.c)
target_link_libraries(example PRIVATE ptx-opt::library)

if(CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_ARCHITECTURES 90)
  enable_language(CUDA)
  add_library(object OBJECT kernel.cu)
  add_library(text OBJECT kernel.cu)
  set_target_properties(text PROPERTIES CUDA_PTX_COMPILATION ON)
  ptx_opt_optimize(object --strict --stats)
  ptx_opt_optimize(text --strict)
endif()
