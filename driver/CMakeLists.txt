file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_layer(driver ${sources})
target_link_libraries(ptxopt_driver PUBLIC ptxopt_grammar ptxopt_passes)

add_executable(ptx-opt programs/ptx_opt.cpp)
target_link_libraries(ptx-opt PRIVATE ptxopt_driver)
