# One engine, linked with the runtime's front end as libflexlite.so, libtensorflowlite_c.so and
# libflexlite.a, and with the plug-in's as libflexlite_delegate.so.

find_package(Threads REQUIRED)
include(cmake/instruction_sets.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)

# Away from the inner loops, -O3 buys only size.
set(plain_sources ${sources})
list(FILTER plain_sources EXCLUDE REGEX "/src/(kernels|engines)/")
set_source_files_properties(${plain_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
list(FILTER plain_sources INCLUDE REGEX "/src/ops/")
set_property(SOURCE ${plain_sources} APPEND PROPERTY COMPILE_OPTIONS
    $<$<CONFIG:Release>:-ftree-vectorize>)

# These wait for files, or serve ops that few models have and none spends its time in.
set(cold_sources
    delegates/tensorflow/* engines/checkpoint/* engines/codecs/*_encoder engines/numerals
    engines/points ops/array/layouts ops/array/on_variables ops/example/sequences ops/image/encode
    ops/image/gradients ops/io/* ops/lists/maps ops/lists/optionals ops/lists/stacks
    ops/lookup/text_file ops/order/places ops/quantized/ranges ops/ragged/to_sparse
    ops/ragged/variants ops/random/crop ops/random/parametric ops/random/shuffle
    ops/reduce/dilation ops/reduce/rare_gradients ops/reduce/running ops/reduce/walk ops/signal/wav
    ops/sparse/* ops/text/bytes ops/text/format ops/text/segment_join ops/text/to_number)
list(TRANSFORM cold_sources REPLACE "(.+)" "src/\\1.c")
file(GLOB cold_sources ${cold_sources})
set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)

if(FLEXLITE_OPS)
    include(cmake/selective.cmake)
endif()

function(flexlite_add_objects target)
    add_library(${target} OBJECT ${ARGN})
    target_include_directories(${target} PRIVATE include src)
    target_compile_definitions(${target} PRIVATE FL_VERSION="${PROJECT_VERSION}"
        FL_ISA_BUILT=${isa_mask})
endfunction()

set(runtime_folders "/src/(api|loader|delegates/tensorflow)/[^/]*$")
set(plugin_folders "/src/delegates/plugin/[^/]*$")
foreach(part runtime plugin)
    set(part_sources ${sources})
    list(FILTER part_sources INCLUDE REGEX ${${part}_folders})
    list(FILTER sources EXCLUDE REGEX ${${part}_folders})
    flexlite_add_objects(flexlite_${part} ${part_sources})
endforeach()

set(baseline_sources ${sources})
list(FILTER baseline_sources EXCLUDE REGEX "_(${every_suffix})\\.c$")

# The kernels stand apart, so that their harness is quick to build for another target.
set(kernel_folders "/src/(base|kernels)/")
set(kernel_sources ${baseline_sources})
list(FILTER kernel_sources INCLUDE REGEX ${kernel_folders})
list(FILTER baseline_sources EXCLUDE REGEX ${kernel_folders})
flexlite_add_objects(flexlite_baseline ${baseline_sources})
flexlite_add_objects(flexlite_kernels ${kernel_sources})
set(kernels $<TARGET_OBJECTS:flexlite_kernels>)

foreach(isa IN LISTS FLEXLITE_ISAS)
    set(isa_sources ${sources})
    list(FILTER isa_sources INCLUDE REGEX "_(${suffixes_${isa}})\\.c$")
    if(NOT isa_sources)
        continue()
    endif()
    flexlite_add_objects(flexlite_${isa} ${isa_sources})
    target_compile_definitions(flexlite_${isa} PRIVATE FL_VECTOR_ISA=${isa})
    # Unoptimised, their inlined variants are huge, and GCC 12 crashes on one.
    target_compile_options(flexlite_${isa} PRIVATE ${flags_${isa}}
        $<$<OR:$<CONFIG:Debug>,$<CONFIG:>>:-O3>)
    list(APPEND kernels $<TARGET_OBJECTS:flexlite_${isa}>)
endforeach()

set(engine $<TARGET_OBJECTS:flexlite_baseline> ${kernels})
set(objects ${engine} $<TARGET_OBJECTS:flexlite_runtime>)
add_library(flexlite SHARED ${objects})
add_library(tensorflowlite_c SHARED ${objects})
add_library(flexlite_static STATIC ${objects})
set_target_properties(flexlite_static PROPERTIES OUTPUT_NAME flexlite)
add_library(flexlite_delegate SHARED ${engine} $<TARGET_OBJECTS:flexlite_plugin>)

foreach(library flexlite tensorflowlite_c flexlite_static flexlite_delegate)
    add_library(flexlite::${library} ALIAS ${library})
    target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_libraries(${library} PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
endforeach()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    foreach(library flexlite tensorflowlite_c flexlite_delegate)
        # -Bsymbolic keeps our calls our own when another TFLite is loaded in the same process.
        target_link_options(${library} PRIVATE LINKER:--gc-sections LINKER:-Bsymbolic)
    endforeach()
    set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
    foreach(library flexlite tensorflowlite_c)
        target_link_options(${library} PRIVATE LINKER:--version-script=${exports})
        set_target_properties(${library} PROPERTIES LINK_DEPENDS ${exports})
    endforeach()
    # Hosts call into the plug-in after its user has closed it.
    target_link_options(flexlite_delegate PRIVATE LINKER:-z,nodelete)
endif()
