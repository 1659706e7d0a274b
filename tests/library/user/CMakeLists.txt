# A project that uses flexlite: an installed one, or with -DFROM_SOURCE=ON this checkout.

cmake_minimum_required(VERSION 3.18)
project(user C)

set(checkout ${PROJECT_SOURCE_DIR}/../../..)
if(FROM_SOURCE)
    add_subdirectory(${checkout} flexlite EXCLUDE_FROM_ALL)
else()
    find_package(flexlite 0.1 REQUIRED)
endif()

foreach(library flexlite flexlite_static tensorflowlite_c)
    add_executable(with_${library} ${checkout}/examples/read_digit.c)
    target_link_libraries(with_${library} PRIVATE flexlite::${library})
endforeach()
