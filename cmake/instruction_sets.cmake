# The end of a source's name says for which instruction sets it is built. A file such as *_vector.c
# is built once for each set that lists it, and one with no such suffix once, for the baseline.

set(every_suffix "")
set(known_sets "")

# instruction_set(NAME PROCESSORS SUFFIXES [FLAGS...]), where the second and third are patterns.
macro(instruction_set name processors suffixes)
    list(APPEND every_suffix ${suffixes})
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(${processors})$")
        list(APPEND known_sets ${name})
        set(suffixes_${name} ${suffixes})
        set(flags_${name} ${ARGN})
    endif()
endmacro()

set(x86 "x86_64|amd64|AMD64")
set(avx2 -mavx2 -mfma -mf16c)
set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)

instruction_set(v128 ".*" "vector")
instruction_set(avx2 ${x86} "vector|avx2" ${avx2})
instruction_set(avxvnni ${x86} "avxvnni" ${avx2} -mavxvnni)
instruction_set(avx512 ${x86} "vector|avx512" ${avx512})
instruction_set(avx512vnni ${x86} "avx512vnni" ${avx512} -mavx512vnni)

string(REPLACE ";" "|" every_suffix "${every_suffix}")

set(FLEXLITE_ISAS "" CACHE STRING "The instruction sets to build, such as v128;avx2. Empty means all")
if(NOT FLEXLITE_ISAS)
    set(FLEXLITE_ISAS ${known_sets})
endif()
foreach(isa IN LISTS FLEXLITE_ISAS)
    if(NOT isa IN_LIST known_sets)
        message(FATAL_ERROR "FLEXLITE_ISAS has '${isa}', but this target knows only ${known_sets}")
    endif()
endforeach()
string(REPLACE ";" "+FL_ISA_" isa_mask "FL_ISA_${FLEXLITE_ISAS}")
string(TOUPPER "(${isa_mask})" isa_mask)
