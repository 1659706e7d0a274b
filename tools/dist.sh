#!/bin/sh
# Builds the wheel and the library archive of one target into dist/, against glibc 2.28, and runs
# the sample from each. `make dist` calls it, with its environment first on the path.
#
#     dist.sh x86_64|aarch64|armv7l MOST_LIBRARY_BYTES
set -eu

# `least` is the least processor that a target is for, and `best` the kernels of qemu's greatest.
case $1 in
x86_64) triple=x86_64-linux-gnu debian=amd64 least=Nehalem best=avx ;;
aarch64) triple=aarch64-linux-gnu debian=arm64 least=cortex-a53 best=i8mm ;;
armv7l) triple=arm-linux-gnueabihf debian=armhf least=cortex-a8 best=neon ;;
*) echo "dist.sh: there is no target '$1'" >&2 && exit 2 ;;
esac
PATH=$(python -c 'import ziglang; print(*ziglang.__path__)'):$PATH
platform=manylinux_2_28_$1
work=$PWD/build-dist/$1
root=$work/root
version=$(sed -n 's/^project(flexlite VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
name=flexlite-$version-linux-$1
wheel=dist/flexlite-$version-cp311-abi3-$platform.whl

# Debian's Python for the target: its headers to build with, and the rest to run the wheel.
if [ ! -d "$root" ]; then
    rm -rf "$root.partial"
    mkdir -p "$work"
    mmdebstrap --quiet --variant=extract --architectures=$debian \
        --include=python3-numpy,libpython3-dev bookworm "$root.partial"
    mv "$root.partial" "$root"
fi

stripped="-DCMAKE_SHARED_LINKER_FLAGS=-s -DCMAKE_MODULE_LINKER_FLAGS=-s -DCMAKE_EXE_LINKER_FLAGS=-s"
_PYTHON_HOST_PLATFORM=$platform \
    CMAKE_ARGS="--toolchain=$PWD/cmake/toolchains/zig.cmake -DZIG_TARGET=$triple.2.28 $stripped" \
    pip wheel --quiet --no-deps --no-build-isolation --wheel-dir dist . \
    -C build-dir="$work/build" -C install.strip=false -C cmake.define.CMAKE_INSTALL_LIBDIR=lib \
    -C cmake.define.Python_INCLUDE_DIR="$root/usr/include/python3.11" \
    -C cmake.define.CMAKE_C_FLAGS="-g0 -O3 -idirafter $root/usr/include"

rm -rf "${work:?}/$name"
cmake --build "$work/build"
cmake --install "$work/build" --prefix "$work/$name" >/dev/null
cp LICENSE "$work/$name"
cp src/text/unicode/LICENSE "$work/$name/LICENSE.unicode"
tar -C "$work" --owner=0 --group=0 -czf "dist/$name.tar.gz" "$name"

# From here on, only what is in dist/ is used.
rm -r "${work:?}/$name"
tar -C "$work" -xzf "dist/$name.tar.gz"
library=$work/$name/lib/libflexlite.so
export QEMU_CPU=$least
run() {
    libraries=$root/lib/$triple:$root/usr/lib/$triple
    libraries=$libraries:$root/usr/lib/$triple/blas:$root/usr/lib/$triple/lapack:$work/$name/lib
    "qemu-${triple%%-*}" "$root"/lib/$triple/ld-linux*.so.? --library-path "$libraries" "$@"
}

echo "$name: libflexlite.so is $(wc -c <"$library") bytes"
test "$(wc -c <"$library")" -lt "$2"
readelf --wide --segments "$library" | awk '$1 == "LOAD" && $NF !~ /^0x(4000|10000)$/ { exit 1 }'

(QEMU_CPU=max && run "$work/$name/bin/flexlite-run" --version) | grep "with $best"
zig cc -target $triple.2.28 -O2 -I"$work/$name/include" -o "$work/read_digit" \
    examples/read_digit.c -L"$work/$name/lib" -lflexlite
run "$work/read_digit" examples/digits_lstm.tflite examples/digit.npy >"$work/digit.txt"
grep 'This is the digit 5' "$work/digit.txt"

pip install --quiet --no-deps --no-compile --upgrade --platform "$platform" --python-version 3.11 \
    --target "$root/usr/local/lib/python3.11/dist-packages" "$wheel"
run "$root/usr/bin/python3.11" -I tests/package/installed.py examples
