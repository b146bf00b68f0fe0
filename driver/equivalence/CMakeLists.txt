file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ptxopt_equivalence STATIC ${sources})
target_link_libraries(ptxopt_equivalence PUBLIC ptxopt_driver)

add_executable(ptx-equiv ../programs/ptx_equiv.cpp)
target_link_libraries(ptx-equiv PRIVATE ptxopt_equivalence CLI11::CLI11)
target_compile_definitions(ptx-equiv PRIVATE PTX_OPT_VERSION="${PROJECT_VERSION}")
