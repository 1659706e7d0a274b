# A selective build: only the ops in the file FLEXLITE_OPS, which `flexlite trim` writes. It compiles
# copies of the families' bindings.c without the other rows, and the linker drops what no row leads
# to. This file edits `sources`.

get_filename_component(op_list ${FLEXLITE_OPS} ABSOLUTE BASE_DIR ${CMAKE_SOURCE_DIR})
if(NOT EXISTS ${op_list})
    message(FATAL_ERROR "FLEXLITE_OPS names ${op_list}, but there is no such file")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${op_list})

file(STRINGS ${op_list} lines ENCODING UTF-8)
list(TRANSFORM lines REPLACE "#.*" "")
string(REGEX MATCHALL "[^;, \t]+" names "${lines}")
set(tunes_quantized 1)
if("float-only" IN_LIST names)
    list(REMOVE_ITEM names float-only)
    set(tunes_quantized 0)
endif()

# ---- The rows. One starts with a macro whose first argument is a builtin code, as in Conv2d, or a
# name in quotes.

set(row_pattern "\n    {([A-Z_]+)\\((\"[^\"]+\"|[A-Za-z0-9]+)[^\n]*(\n     [^\n]*)*")

# Sets `found` to those of `names` that the row with this first argument stands for.
function(find_names argument)
    if(argument MATCHES "^\"(.+)\"$")
        set(pattern "(Flex|Eager)?${CMAKE_MATCH_1}")
    else()
        string(TOUPPER ${argument} pattern)
        string(REGEX REPLACE "(.)" "_?\\1" pattern ${pattern})
    endif()
    list(FILTER names INCLUDE REGEX "^${pattern}$")
    set(found ${names} PARENT_SCOPE)
endfunction()

set(unknown_names ${names})
set(kept_text "")
set(tables ${sources})
list(FILTER tables INCLUDE REGEX "/src/ops/[^/]+/bindings\\.c$")
foreach(table IN LISTS tables)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
    file(READ ${table} text)
    string(REGEX MATCHALL "${row_pattern}" rows "${text}")
    foreach(row IN LISTS rows)
        string(REGEX MATCH "${row_pattern}" row "${row}")
        set(macro ${CMAKE_MATCH_1})
        find_names(${CMAKE_MATCH_2})
        if(found)
            list(REMOVE_ITEM unknown_names ${found})
            string(REGEX MATCH "#define ${macro}\\([^\n]*(\n [^\n]*)*" definition "${text}")
            string(APPEND kept_text "${row}${definition}")
        else()
            string(REPLACE "${row}" "" text "${text}")
        endif()
    endforeach()
    file(RELATIVE_PATH copy ${PROJECT_SOURCE_DIR}/src ${table})
    set(copy ${PROJECT_BINARY_DIR}/selected/${copy})
    file(GENERATE OUTPUT ${copy} CONTENT "${text}")
    set_source_files_properties(${copy} PROPERTIES COMPILE_OPTIONS -Wno-unused)
    list(REMOVE_ITEM sources ${table})
    list(APPEND sources ${copy})
endforeach()

if(unknown_names)
    list(JOIN unknown_names ", " unknown_names)
    message(FATAL_ERROR "${op_list} names ops that flexlite does not have: ${unknown_names}")
endif()

# ---- What would keep the rest alive.

# Has the sources that match `files` use `stand_in` for `name`, unless a row leads to `op`.
function(replace_without op files name stand_in)
    if(NOT kept_text MATCHES "&fl_op_${op}[^a-z0-9_]")
        list(FILTER sources INCLUDE REGEX "/src/compiler/${files}")
        set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_DEFINITIONS ${name}=${stand_in})
    endif()
endfunction()

# The optimiser looks for these ops. One that it can make out of others must not be listed.
foreach(op add_n assign_variable batch_norm broadcast_to call cast compare concat conv dequantize
        expand_dims fully_connected gather gradient logical matmul mirror_pad pad pooling prelu
        quantize read_variable reduce resize_bilinear resize_nearest restore restore_slices slice
        softmax space_depth split split_sizes squeeze tile transposed_conv update_cache while)
    replace_without(${op} "" fl_op_${op} fl_op_absent)
endforeach()

# Without its op, a rewrite has little or nothing to do.
function(rewrite_needs op)
    foreach(rewrite IN LISTS ARGN)
        replace_without(${op} "(passes/passes|fusions/fusions)\\.c" ${rewrite} fl_skip_rewrite)
    endforeach()
endfunction()

rewrite_needs(conv fl_change_layouts fl_choose_chains)
rewrite_needs(dequantize fl_fuse_dequantize fl_widen_constants)
rewrite_needs(matmul fl_fuse_attention)
rewrite_needs(pad fl_fold_padding)
rewrite_needs(reduce fl_fuse_norms)
rewrite_needs(while fl_optimize_loops)

string(REGEX MATCH "Conv" convolution "${kept_text}")
add_compile_definitions(FL_IS_SELECTIVE=1 FL_HAS_CONVOLUTIONS=$<BOOL:${convolution}>
    FL_TUNES_QUANTIZED=${tunes_quantized})

# ---- All but the tuned kernels is compiled for size.

include(CheckIPOSupported)
check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
set(no_unwinding -fno-asynchronous-unwind-tables -fno-unwind-tables)
add_compile_options(-O2 ${no_unwinding})
add_link_options(${no_unwinding})
set(cold_sources ${sources})
list(FILTER cold_sources EXCLUDE REGEX "_(${every_suffix})\\.c$")
set_property(SOURCE ${cold_sources} APPEND PROPERTY COMPILE_OPTIONS -Os)

# Packed relocations take a twentieth of the room, where the C library can read them. Code and
# constants share their pages.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_LINK_OPTIONS LINKER:--fatal-warnings,-z,pack-relative-relocs)
check_c_source_compiles("#include <features.h>
    int main(void) { _Static_assert(__GLIBC_PREREQ(2, 36), \"\"); }" FLEXLITE_PACKS_RELOCATIONS)
unset(CMAKE_REQUIRED_LINK_OPTIONS)
if(FLEXLITE_PACKS_RELOCATIONS)
    add_link_options(LINKER:-z,pack-relative-relocs,-z,noseparate-code)
endif()
