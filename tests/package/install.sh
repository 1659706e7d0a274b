#!/bin/sh
# Installs the package from its wheel, its sdist and a git URL, each into a new environment outside
# the checkout, and runs the sample there. The git URL gives what is committed.
#
#     install.sh BUILDING_PYTHON [OTHER_PYTHON...]
#
# The one wheel is also tried with each other Python, and with NumPy 1 where that has a wheel.
set -eu

root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH
export PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1

# try PYTHON REQUIREMENT...
try() {
    echo "$*"
    "$1" -m venv --clear env
    shift
    env/bin/pip install "$@"
    env/bin/python -I "$root/tests/package/installed.py" "$root/examples"
    env/bin/flexlite inspect "$root/examples/digits_lstm.tflite" | grep multiply-adds
    env/bin/flexlite bench "$root/examples/digits_lstm.tflite" --runs 1 | grep p50
}

"$1" -m venv builder
builder/bin/pip install build
builder/bin/python -m build --outdir dist "$root" >build.log 2>&1 || {
    cat build.log
    exit 1
}

for python in "$@"; do
    try "$python" dist/flexlite-*-cp311-abi3-*.whl
    if "$python" -c 'import sys; sys.exit(sys.version_info >= (3, 13))'; then
        try "$python" dist/flexlite-*-cp311-abi3-*.whl 'numpy<2'
    fi
done
try "$1" dist/flexlite-*.tar.gz
try "$1" "git+file://$root"
try "$1" "$(echo dist/flexlite-*-cp311-abi3-*.whl)[cli]"
env/bin/python -c 'import PIL, soundfile, soxr, tqdm'
