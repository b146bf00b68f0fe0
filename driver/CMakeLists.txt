find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp shim/*.cpp)
add_layer(driver ${sources})
target_link_libraries(ptxopt_driver
  PUBLIC ptxopt_grammar ptxopt_passes
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(ptxopt_driver PRIVATE PTX_OPT_VERSION="${PROJECT_VERSION}")

add_executable(ptx-opt programs/ptx_opt.cpp)
target_link_libraries(ptx-opt PRIVATE ptxopt_driver)
add_executable(ptx-opt-ptxas programs/ptx_opt_ptxas.cpp)
target_link_libraries(ptx-opt-ptxas PRIVATE ptxopt_driver)

add_subdirectory(equivalence)
add_subdirectory(library)
