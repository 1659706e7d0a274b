# The programs of tests/fuzz. Only the library's own coverage is to guide them.
set(uninstrumented -fno-sanitize=fuzzer-no-link)

# UBSan would multiply the time that the tuned kernels take to build. It sees them in their harness.
foreach(isa IN LISTS FLEXLITE_ISAS)
    if(TARGET flexlite_${isa})
        target_compile_options(flexlite_${isa} PRIVATE -fno-sanitize=undefined)
    endif()
endforeach()

file(GLOB graph_sources CONFIGURE_DEPENDS tests/fuzz/graph/*.c)
add_library(fuzz_kit STATIC ${graph_sources} tests/fuzz/patience.c tests/replay/files.c
    tests/replay/steps.c)
target_include_directories(fuzz_kit PRIVATE src)
target_compile_options(fuzz_kit PRIVATE ${uninstrumented})
target_link_libraries(fuzz_kit PRIVATE flexlite_static)

add_test_program(fuzz_seeds tests/fuzz/seeds.c)
target_link_libraries(fuzz_seeds PRIVATE fuzz_kit)
add_custom_target(fuzzers DEPENDS fuzz_seeds)

file(GLOB fuzzers CONFIGURE_DEPENDS tests/fuzz/*_fuzzer.c)
foreach(source IN LISTS fuzzers)
    get_filename_component(name ${source} NAME_WE)
    add_test_program(${name} ${source})
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS ${uninstrumented})
    target_link_libraries(${name} PRIVATE fuzz_kit)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${name})
endforeach()

target_sources(model_fuzzer PRIVATE tests/fuzz/model_mutator.c)
target_sources(npy_fuzzer PRIVATE tools/run/npy.c)
target_sources(graph_fuzzer PRIVATE tests/fuzz/graph_mutator.c)
target_link_options(graph_fuzzer PRIVATE LINKER:--wrap=posix_memalign LINKER:--wrap=fl_plan_memory)
