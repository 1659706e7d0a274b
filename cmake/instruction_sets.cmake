# The end of a source's name says for which instruction sets it is built. A file such as *_vector.c
# is built once for each set that lists it, and one with no such suffix once, for the baseline.

set(every_suffix "")
set(known_sets "")

# Raspberry Pi OS runs 32-bit programs on a kernel that calls itself aarch64.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
    set(processor x86_64)
elseif(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm)")
    set(processor other)
elseif(CMAKE_SIZEOF_VOID_P EQUAL 8)
    set(processor aarch64)
else()
    set(processor armv7)
endif()

# instruction_set(NAME PROCESSORS SUFFIXES [FLAGS...]), where the second and third are patterns.
macro(instruction_set name processors suffixes)
    list(APPEND every_suffix ${suffixes})
    if(processor MATCHES "^(${processors})$")
        list(APPEND known_sets ${name})
        set(suffixes_${name} ${suffixes})
        set(flags_${name} ${ARGN})
    endif()
endmacro()

set(avx2 -mavx2 -mfma -mf16c)
set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)

if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    # Scheduling before the registers are allotted spills the sums of large tiles.
    set(neon -fno-schedule-insns)
    # Here only intrinsics take floats to NEON. -funsafe-math-optimizations would take the operators
    # too, but it changes results even when its named parts are turned off.
    set(armv7_neon ${neon} -march=armv7-a -mfpu=neon)
    set(dot ${neon} -march=armv8.2-a+dotprod)
    set(i8mm ${dot}+i8mm)
else()
    set(neon "")
    set(armv7_neon -mfpu=neon)
    # Unlike -march, these also pass through zig cc.
    set(dot "SHELL:-Xclang -target-feature -Xclang +dotprod")
    set(i8mm ${dot} "SHELL:-Xclang -target-feature -Xclang +i8mm")
endif()

instruction_set(v128 "x86_64|other" "vector")
instruction_set(v128 aarch64 "vector" ${neon})
instruction_set(v128 armv7 "vector" ${armv7_neon})
instruction_set(neon armv7 "neon|udot|arm" ${armv7_neon})
instruction_set(neon aarch64 "neon|udot|arm" ${neon})
instruction_set(dot aarch64 "udot|arm" ${dot})
instruction_set(i8mm aarch64 "arm" ${i8mm})
instruction_set(avx2 x86_64 "vector|x86|bytes|avx2" ${avx2})
instruction_set(avxvnni x86_64 "bytes|vnni|avxvnni" ${avx2} -mavxvnni)
instruction_set(avx512 x86_64 "vector|x86|avx512" ${avx512})
instruction_set(avx512vnni x86_64 "bytes|vnni|avx512vnni" ${avx512} -mavx512vnni)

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
