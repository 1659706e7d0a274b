# What `cmake --install` lays down. It names no absolute path, so it may be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS flexlite tensorflowlite_c flexlite_static flexlite_delegate EXPORT flexlite
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS flexlite-run)
install(DIRECTORY include/ TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/flexlite)
install(EXPORT flexlite NAMESPACE flexlite:: FILE flexlite-targets.cmake
    DESTINATION ${package_folder})
write_basic_package_version_file(flexlite-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/flexlite-config.cmake ${PROJECT_BINARY_DIR}/flexlite-config-version.cmake
    DESTINATION ${package_folder})

file(RELATIVE_PATH headers_from_libraries
    ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/flexlite.pc.in flexlite.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/flexlite.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# Some bindings link these as well. They have a folder of their own, so as to hide no real XNNPACK.
set(aliases ${PROJECT_BINARY_DIR}/aliases)
file(MAKE_DIRECTORY ${aliases})
foreach(name XNNPACK tensorflowlite-delegate_xnnpack tensorflowlite-delegate_external)
    file(CREATE_LINK ../libtensorflowlite_c.so ${aliases}/lib${name}.so SYMBOLIC)
endforeach()
install(DIRECTORY ${aliases}/ DESTINATION ${CMAKE_INSTALL_LIBDIR}/flexlite)
