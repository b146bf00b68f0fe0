set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/PtxLexer.cpp ${generated}/PtxLexer.h ${generated}/PtxParser.cpp ${generated}/PtxParser.h
  COMMAND ${Java_JAVA_EXECUTABLE} -jar ${ANTLR_JAR} -Werror -Dlanguage=Cpp -package ptxopt::grammar -no-listener
          -o ${generated} PtxLexer.g4 PtxParser.g4
  COMMAND ${CMAKE_COMMAND} -DPARSER=${generated}/PtxParser.cpp -P ${PROJECT_SOURCE_DIR}/cmake/CheckLL1.cmake
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS PtxLexer.g4 PtxParser.g4)

# The generated lexer is no part of the product: the scanner's table is made from it, and tested against it.
add_library(ptxopt_lexer STATIC ${generated}/PtxLexer.cpp)
target_include_directories(ptxopt_lexer SYSTEM PUBLIC ${generated})
target_link_libraries(ptxopt_lexer PUBLIC antlr4_runtime)

add_executable(make_scanner_table tools/make_scanner_table.cpp)
set_target_properties(make_scanner_table PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(make_scanner_table PRIVATE ptxopt_lexer ptxopt_options)
add_custom_command(
  OUTPUT ${generated}/scanner_table.cpp
  COMMAND make_scanner_table ${generated}/scanner_table.cpp
  DEPENDS make_scanner_table)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_layer(grammar ${sources} ${generated}/PtxParser.cpp ${generated}/scanner_table.cpp)
target_include_directories(ptxopt_grammar SYSTEM PRIVATE ${generated})
target_link_libraries(ptxopt_grammar PUBLIC ptxopt_ir PRIVATE antlr4_runtime)
# ParserBase hides ANTLR's virtual functions on purpose, and gcc reports that in ANTLR's header.
target_compile_options(ptxopt_grammar PRIVATE -Wno-overloaded-virtual)
set_source_files_properties(${generated}/PtxParser.cpp PROPERTIES COMPILE_OPTIONS -w)

# What clang-tidy needs before it can read the sources.
add_custom_target(ptxopt_generated)
add_dependencies(ptxopt_generated ptxopt_lexer)
