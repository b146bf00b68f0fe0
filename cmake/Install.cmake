# What `cmake --install` and CPack deliver.
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(programs ptx-opt ptx-opt-ptxas ptx-equiv)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/ptx-opt)
install(TARGETS ${programs} ptxopt_library EXPORT ptx-opt FILE_SET HEADERS INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

# conda's compiler writes the environment's path into all that it links.
foreach(program IN LISTS programs)
  list(APPEND binaries ${CMAKE_INSTALL_BINDIR}/${program})
endforeach()
foreach(binary IN LISTS binaries ITEMS ${CMAKE_INSTALL_LIBDIR}/$<TARGET_FILE_NAME:ptxopt_library>)
  install(CODE "file(RPATH_REMOVE FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${binary}\")")
endforeach()

install(EXPORT ptx-opt NAMESPACE ptx-opt:: FILE ptx-opt-targets.cmake DESTINATION ${package})
write_basic_package_version_file(ptx-opt-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/ptx-opt-config.cmake ${PROJECT_BINARY_DIR}/ptx-opt-config-version.cmake DESTINATION ${package})
install(PROGRAMS cmake/swap-compiler DESTINATION ${package})
install(FILES docs/ptx-opt.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC FILES_MATCHING PATTERN *.md)

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
