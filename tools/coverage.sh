#!/bin/sh
# Usage: coverage.sh BUILD
# Prints the share of the library's lines that the programs of a FLEXLITE_COVERAGE build have run,
# and leaves the lines themselves in BUILD/lines/.
set -eu
build=$1
llvm-profdata merge --sparse --output "$build/merged.profdata" "$build"/profiles/*.profraw
set -- "$build/libflexlite.so" --instr-profile "$build/merged.profdata"
llvm-cov show "$@" --output-dir "$build/lines" src
llvm-cov report "$@" src |
    awk '$8 ~ /^[0-9]+$/ { printf "%8s of %6d lines  %s\n", $10, $8, $1 }' | sort -n
