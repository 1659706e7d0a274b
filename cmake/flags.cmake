set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# A build type for the sanitisers: quick to compile, and quick enough to run.
set(CMAKE_C_FLAGS_CHECKED "-O1 -g1 -fno-omit-frame-pointer")

add_compile_definitions(_GNU_SOURCE)
add_compile_options(
    -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wvla
    -Wno-missing-field-initializers
    -ffunction-sections -fdata-sections
    -fno-math-errno
    # A multiply and an add fuse only where the code says so, or results would differ by compiler.
    -ffp-contract=off)

if(FLEXLITE_WERROR)
    add_compile_options(-Werror)
endif()

if(FLEXLITE_SANITIZE)
    add_compile_definitions(FL_SANITIZED)
    add_compile_options(-fsanitize=${FLEXLITE_SANITIZE} -fno-sanitize-recover=all)
    add_link_options(-fsanitize=${FLEXLITE_SANITIZE})
endif()

if(FLEXLITE_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()
