# Test programs may include the library's private headers.
function(add_test_program name)
    add_executable(${name} ${ARGN})
    target_include_directories(${name} PRIVATE src)
    target_link_libraries(${name} PRIVATE flexlite_static Threads::Threads m)
endfunction()

file(GLOB unit_tests CONFIGURE_DEPENDS tests/unit/*_test.c)
foreach(source IN LISTS unit_tests)
    get_filename_component(name ${source} NAME_WE)
    add_test_program(${name} ${source})
    add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

target_link_libraries(flex_delegate_test PRIVATE flexlite_delegate)
target_link_libraries(flex_session_test PRIVATE flexlite_delegate)

file(GLOB harness_sources CONFIGURE_DEPENDS tests/kernels/*.c)
add_executable(kernel_harness ${harness_sources} ${kernels})
target_include_directories(kernel_harness PRIVATE src)
target_link_libraries(kernel_harness PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
add_test(NAME kernel_harness COMMAND kernel_harness)

file(GLOB replay_sources CONFIGURE_DEPENDS tests/replay/*.c)
add_test_program(replay ${replay_sources} $<TARGET_OBJECTS:flexlite_plugin>)
foreach(name malloc calloc realloc posix_memalign strdup realpath free pthread_create)
    target_link_options(replay PRIVATE LINKER:--wrap=${name})  # See tests/replay/faults.c.
endforeach()

add_test_program(op_table tools/op_table.c)

foreach(name read_digit route_request train_on_device custom_op)
    add_executable(${name} examples/${name}.c)
    target_link_libraries(${name} PRIVATE flexlite m)
endforeach()

# A plug-in links to no runtime.
add_library(arithmetic_delegate MODULE examples/arithmetic_delegate.c)
target_include_directories(arithmetic_delegate PRIVATE include)

add_dependencies(delegate_test arithmetic_delegate)
target_compile_definitions(delegate_test PRIVATE PLUGIN="$<TARGET_FILE:arithmetic_delegate>")

if(FLEXLITE_FUZZ)
    include(cmake/fuzzers.cmake)
endif()

add_executable(peaks EXCLUDE_FROM_ALL bench/peaks.c)
target_compile_options(peaks PRIVATE -march=native -ffp-contract=fast)
