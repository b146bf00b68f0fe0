find_package(CLI11 REQUIRED)
find_package(doctest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Z3 REQUIRED)

# What the tests, the benchmarks and the fuzzers share.
file(GLOB sources CONFIGURE_DEPENDS support/*.cpp fuzz/*.cpp gpu/*.cpp)
add_layer(tests ${sources})
target_link_libraries(ptxopt_tests PUBLIC ptxopt_equivalence ${CMAKE_DL_LIBS} nlohmann_json::nlohmann_json)
target_compile_options(ptxopt_tests PRIVATE -O1)
set_property(SOURCE support/files.cpp PROPERTY COMPILE_DEFINITIONS
  PTX_OPT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" PTX_OPT_BINARY_DIR="${PROJECT_BINARY_DIR}")

# Each NAME_test.cpp is one test for ctest.
file(GLOB_RECURSE suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
add_executable(ptx-opt-tests main.cpp ${suites})
target_link_libraries(ptx-opt-tests PRIVATE
  ptxopt_tests ptxopt_lexer ptxopt_library doctest::doctest nlohmann_json::nlohmann_json)
target_sources(ptx-opt-tests PRIVATE
  carry/tiny_check.cpp proofs/float_semantics.cpp proofs/semantics.cpp proofs/real.cpp proofs/solver.cpp proofs/symbolic.cpp)
target_link_libraries(ptx-opt-tests PRIVATE z3::libz3)
target_compile_definitions(ptx-opt-tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_options(ptx-opt-tests PRIVATE -O1)
target_precompile_headers(ptx-opt-tests PRIVATE
  <algorithm> <filesystem> <functional> <map> <ranges> <string> <vector> <doctest/doctest.h> <spdlog/fmt/fmt.h>
  <boost/container/small_vector.hpp> <boost/unordered/unordered_flat_map.hpp>)
set_source_files_properties(main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
add_dependencies(ptx-opt-tests ptx-opt ptx-opt-ptxas ptx-opt-example ptx-equiv)
foreach(suite IN LISTS suites)
  string(REPLACE _test.cpp "" name ${suite})
  add_test(NAME ${name} COMMAND ptx-opt-tests --source-file=*tests/${suite})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS bench/*.cpp)
add_executable(ptx-opt-bench ${sources})
target_link_libraries(ptx-opt-bench PRIVATE ptxopt_tests ptxopt_library CLI11::CLI11)
add_dependencies(ptx-opt-bench ptx-opt ptx-opt-ptxas)
target_compile_options(ptx-opt-bench PRIVATE -O1)

foreach(program IN ITEMS fuzz gpu)
  add_executable(ptx-opt-${program} programs/${program}.cpp)
  target_link_libraries(ptx-opt-${program} PRIVATE ptxopt_tests CLI11::CLI11)
  target_compile_options(ptx-opt-${program} PRIVATE -O1)
endforeach()

add_library(mock_cuda MODULE programs/mock_cuda.cpp)
target_link_libraries(mock_cuda PRIVATE ptxopt_grammar)
add_dependencies(ptx-opt-tests ptx-opt-gpu mock_cuda)

# Every build compiles the reader's fuzz target; that of fuzz/run also links it.
add_library(ptxopt_fuzz_reader OBJECT programs/fuzz_reader.cpp)
target_link_libraries(ptxopt_fuzz_reader PUBLIC ptxopt_driver)
if(PTX_OPT_LIBFUZZER)
  foreach(layer IN ITEMS grammar ir passes)
    target_compile_options(ptxopt_${layer} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  add_executable(ptx-opt-fuzz-reader)
  target_link_libraries(ptx-opt-fuzz-reader PRIVATE ptxopt_fuzz_reader)
  target_link_options(ptx-opt-fuzz-reader PRIVATE -fsanitize=fuzzer)
endif()

add_executable(ptx-opt-calibrate calibration/calibrate.cpp)
target_link_libraries(ptx-opt-calibrate PRIVATE ptxopt_driver)
