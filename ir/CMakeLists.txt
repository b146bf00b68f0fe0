file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_layer(ir ${sources})
