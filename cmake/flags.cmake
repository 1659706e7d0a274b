set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# A build type for the sanitisers: quick to compile, and quick enough to run.
set(CMAKE_C_FLAGS_CHECKED "-O1 -g1 -fno-omit-frame-pointer")

add_compile_definitions(_GNU_SOURCE)
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
    add_compile_definitions(_FILE_OFFSET_BITS=64)  # Or a large inode number makes stat fail.
endif()
add_compile_options(
    -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wvla
    -Wno-missing-field-initializers
    -ffunction-sections -fdata-sections
    -fno-math-errno
    # A multiply and an add fuse only where the code says so, or results would differ by compiler.
    -ffp-contract=off)

# Constants here are enums, and a message is passed beside the call that writes it.
if(CMAKE_C_COMPILER_ID MATCHES "Clang" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 16)
    add_compile_options(-Wno-unknown-warning-option -Wno-enum-float-conversion
        -Wno-uninitialized-const-pointer)
endif()

if(FLEXLITE_WERROR)
    add_compile_options(-Werror)
endif()

if(FLEXLITE_SANITIZE)
    add_compile_definitions(FL_SANITIZED)
    add_compile_options(-fsanitize=${FLEXLITE_SANITIZE} -fno-sanitize-recover=all)
    add_link_options(-fsanitize=${FLEXLITE_SANITIZE})
endif()

if(FLEXLITE_COVERAGE)
    add_compile_options(-fprofile-instr-generate -fcoverage-mapping)
    add_link_options(-fprofile-instr-generate)
endif()

if(FLEXLITE_FUZZ)
    # Tracing comparisons finds the magic numbers of a format, and only slows arithmetic down.
    add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp,stack-depth)
    add_link_options(-fsanitize=fuzzer-no-link)
    file(GLOB parsers src/formats/*.c src/text/regex/*.c src/engines/checkpoint/*.c tools/run/npy.c)
    set_source_files_properties(${parsers} PROPERTIES COMPILE_OPTIONS -fsanitize-coverage=trace-cmp)
endif()

# Android 15 and the Raspberry Pi 5 have pages of 16 KB, and some Arm servers 64 KB.
if(CMAKE_SYSTEM_NAME MATCHES "Linux|Android")
    if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
        add_link_options(LINKER:-z,max-page-size=65536)
    else()
        add_link_options(LINKER:-z,max-page-size=16384)
    endif()
endif()
