file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_layer(passes ${sources})
target_link_libraries(ptxopt_passes PUBLIC ptxopt_ir)
