# ANTLR 4.13: the tool, and its C++ runtime as the target antlr4_runtime.
find_package(Java REQUIRED COMPONENTS Runtime)
find_file(ANTLR_JAR NAMES antlr4.jar antlr-4.13.2-complete.jar PATH_SUFFIXES lib share/java REQUIRED)
find_path(ANTLR_INCLUDE_DIR antlr4-runtime.h PATH_SUFFIXES antlr4-runtime REQUIRED)
find_library(ANTLR_LIBRARY NAMES libantlr4-runtime.a antlr4-runtime REQUIRED)

add_library(antlr4_runtime UNKNOWN IMPORTED)
set_target_properties(antlr4_runtime PROPERTIES
  IMPORTED_LOCATION ${ANTLR_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${ANTLR_INCLUDE_DIR})
