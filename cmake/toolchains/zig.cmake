# Cross-compiles with the `zig` on the path, which brings the headers of many C libraries. ZIG_TARGET
# is a triple such as aarch64-linux-gnu.2.28, arm-linux-gnueabihf.2.28, x86_64-linux-musl or
# aarch64-macos.

set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG_TARGET)
if(NOT ZIG_TARGET MATCHES "^([^-]+)-(linux|macos)")
    message(FATAL_ERROR "ZIG_TARGET is '${ZIG_TARGET}', but must be a triple for Linux or macOS")
endif()
set(CMAKE_SYSTEM_PROCESSOR ${CMAKE_MATCH_1})
if(CMAKE_MATCH_2 STREQUAL "macos")
    set(CMAKE_SYSTEM_NAME Darwin)
else()
    set(CMAKE_SYSTEM_NAME Linux)
endif()

find_program(ZIG NAMES zig python-zig REQUIRED)
set(CMAKE_C_COMPILER ${ZIG} cc -target ${ZIG_TARGET})
set(CMAKE_C_FLAGS_INIT -g0)
set(CMAKE_C_ARCHIVE_CREATE "${ZIG} ar qcs <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_APPEND "${ZIG} ar qs <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_FINISH "")
