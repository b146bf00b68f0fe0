# What all of the project's targets are built with. A new warning stops developers, but not those who only install.
add_library(ptxopt_options INTERFACE)
target_compile_options(ptxopt_options INTERFACE
  -Wall -Wextra -Wpedantic $<$<BOOL:${PTX_OPT_TESTS}>:-Werror> -Wno-missing-field-initializers)
target_compile_definitions(ptxopt_options INTERFACE FMT_HEADER_ONLY SPDLOG_FMT_EXTERNAL)
target_include_directories(ptxopt_options SYSTEM INTERFACE ${BOOST_INCLUDE_DIR}
  $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(ptxopt_options INTERFACE Threads::Threads)
target_link_options(ptxopt_options INTERFACE -static-libstdc++ -static-libgcc)

# Makes the current folder NAME a library, ptxopt_NAME. Its headers can be included as "NAME/header.h" only by
# targets that link it, so an include in the wrong direction does not compile.
function(add_layer name)
  set(root ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${name} SYMBOLIC)
  add_library(ptxopt_${name} STATIC ${ARGN})
  target_include_directories(ptxopt_${name} PUBLIC ${root})
  target_link_libraries(ptxopt_${name} PUBLIC ptxopt_options)
  target_precompile_headers(ptxopt_${name} PRIVATE
    <algorithm> <deque> <map> <memory> <mutex> <optional> <ranges> <span> <string> <vector>
    <boost/container/small_vector.hpp> <boost/unordered/unordered_flat_map.hpp> <spdlog/fmt/fmt.h>)
endfunction()
