# The package is laid out in python/ of the build folder, from where the tests import it. A wheel
# takes the component "python".

if(NOT CMAKE_CROSSCOMPILING)
    set(interpreter Interpreter)
endif()
find_package(Python 3.11 REQUIRED COMPONENTS ${interpreter} Development.Module)

set(package ${PROJECT_BINARY_DIR}/python/flexlite)
file(GLOB native_sources CONFIGURE_DEPENDS python/native/*.c)
Python_add_library(flexlite_python MODULE ${native_sources})
set_target_properties(flexlite_python PROPERTIES
    OUTPUT_NAME _native SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_definitions(flexlite_python PRIVATE Py_LIMITED_API=0x030b0000)
target_include_directories(flexlite_python PRIVATE src)
target_link_libraries(flexlite_python PRIVATE flexlite_static)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    # It holds the runtime and exports none of it, so another TFLite may be in the same process.
    target_link_options(flexlite_python PRIVATE LINKER:--gc-sections
        LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/python.map)
endif()

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS python/flexlite/*.py)
foreach(file IN LISTS modules ITEMS ${PROJECT_SOURCE_DIR}/python/flexlite/cli
        ${PROJECT_BINARY_DIR}/libflexlite_delegate.so)
    get_filename_component(name ${file} NAME)
    file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()
add_dependencies(flexlite_python flexlite_delegate)

install(TARGETS flexlite_python flexlite_delegate
    LIBRARY DESTINATION flexlite COMPONENT python EXCLUDE_FROM_ALL)
