cmake_minimum_required(VERSION 3.18)
project(flexlite VERSION 0.1.0 LANGUAGES C)

set(top_level OFF)
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    set(top_level ON)
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "Kind of build" FORCE)
    endif()
endif()

option(FLEXLITE_TESTS "Build the tests and the examples" ${top_level})
option(FLEXLITE_INSTALL "Install the libraries, the headers and flexlite-run" ${top_level})
option(FLEXLITE_PYTHON "Build the Python package" OFF)
option(FLEXLITE_WERROR "Treat warnings as errors" OFF)
option(FLEXLITE_FUZZ "Build the libFuzzer targets (Clang)" OFF)
option(FLEXLITE_COVERAGE "Count the lines that run (Clang)" OFF)
set(FLEXLITE_SANITIZE "" CACHE STRING "Sanitisers, such as address,undefined")

include(cmake/flags.cmake)
include(cmake/library.cmake)

file(GLOB run_sources CONFIGURE_DEPENDS tools/run/*.c)
add_executable(flexlite-run ${run_sources})
target_link_libraries(flexlite-run PRIVATE flexlite_static m)

if(FLEXLITE_INSTALL)
    include(cmake/install.cmake)
endif()

if(FLEXLITE_PYTHON)
    include(cmake/python.cmake)
endif()

if(FLEXLITE_TESTS)
    enable_testing()
    include(cmake/tests.cmake)
endif()
