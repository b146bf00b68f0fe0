# libptx-opt.so exports the C interface and nothing else.
add_library(ptxopt_library SHARED library.cpp)
set_target_properties(ptxopt_library PROPERTIES
  OUTPUT_NAME ptx-opt
  EXPORT_NAME library
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_sources(ptxopt_library PUBLIC FILE_SET HEADERS BASE_DIRS include
  FILES include/ptx-opt/ptx_opt.h include/ptx-opt/ptx_opt.hpp)
target_link_libraries(ptxopt_library PRIVATE ptxopt_driver)
target_link_options(ptxopt_library PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_executable(ptx-opt-example example.c)
target_link_libraries(ptx-opt-example PRIVATE ptxopt_library)
