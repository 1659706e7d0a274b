"""The libraries and the headers, as a program that was built for TFLite finds them."""

import ctypes
import mmap
import platform
import re
from pathlib import Path

import pytest

from tests.casekit.build import BUILD, LIBRARY, PLUGIN, ROOT

HERE = Path(__file__).parent
INCLUDE = ROOT / "include"
HEADERS = sorted(INCLUDE.rglob("*.h"))


def entries(name):
    lines = (HERE / name).read_text().replace("\n    ", " ").splitlines()
    return [line.split() for line in lines if line and not line.startswith("#")]


def exports(shell, library):
    rows = map(str.split, shell('nm -D --defined-only "$LIBRARY"', LIBRARY=library).splitlines())
    return {name for _, kind, name in rows if kind != "A"}


def declared(header):
    return set(re.findall(r"TFL_CAPI_EXPORT[^;(]*?(\w+)\(", (INCLUDE / header).read_text()))


@pytest.mark.parametrize("name", ["libflexlite.so", "libtensorflowlite_c.so"])
def test_a_runtime_exports_tflites_functions_and_its_own(shell, name):
    theirs = {f"{function}@@VERS_1.0" for (function,) in entries("exports.txt")}
    ours = {f"{function}@@FLEXLITE_0" for function in declared("flexlite.h")}
    assert exports(shell, BUILD / name) == theirs | ours


def test_the_plugin_exports_its_entry_points(shell):
    for_hosts = {"tflite_plugin_create_delegate", "tflite_plugin_destroy_delegate"}
    for_hosts.add("TF_AcquireFlexDelegate")
    assert exports(shell, PLUGIN) == for_hosts | declared("flexlite_delegate.h")


def test_the_plugin_imports_nothing_from_its_host(shell):
    imports = shell('nm -D --undefined-only "$LIBRARY"', LIBRARY=PLUGIN)
    assert "memcpy" in imports
    assert not re.search("(?i)lite", imports)


def test_every_struct_has_its_pinned_layout(shell, tmp_path):
    lines = [f'#include "{header}"' for header in HEADERS]
    lines.append('#define PIN(got, want) _Static_assert(got == want, #got " must be " #want);')
    for struct, size, *fields in entries("layouts.txt"):
        lines.append(f"PIN(sizeof({struct}), {size})")
        for field, offset in (field.split("@") for field in fields):
            lines.append(f"PIN(offsetof({struct}, {field}), {offset})")
    (tmp_path / "layouts.c").write_text("\n".join(lines))
    shell('cc -std=c11 -fsyntax-only -I "$INCLUDE" layouts.c', tmp_path, INCLUDE=INCLUDE)


def test_every_struct_is_pinned():
    text = "".join(header.read_text() for header in HEADERS)
    pattern = r"^typedef (?:struct|union) [\w ]*\{.*?^\} (\w+);|^struct (\w+) \{"
    structs = {"".join(names) for names in re.findall(pattern, text, re.DOTALL | re.MULTILINE)}
    assert structs == {entry[0] for entry in entries("layouts.txt")}


def test_the_headers_are_cxx_too(shell, tmp_path):
    (tmp_path / "all.cc").write_text("".join(f'#include "{header}"\n' for header in HEADERS))
    shell('c++ -Wall -Werror -fsyntax-only -I "$INCLUDE" all.cc', tmp_path, INCLUDE=INCLUDE)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="passes the hidden pointer by hand")
def test_the_xnnpack_defaults_fit_the_shortest_options():
    options = ctypes.create_string_buffer(b"?" * 64, 64)
    ctypes.CDLL(LIBRARY).TfLiteXNNPackDelegateOptionsDefault(options)
    assert options.raw == bytes(24) + b"?" * 40


def test_xnnpack_reads_nothing_after_the_thread_count():
    library = ctypes.CDLL(LIBRARY)
    library.TfLiteXNNPackDelegateCreate.restype = ctypes.c_void_p
    library.TfLiteXNNPackDelegateGetOptions.restype = ctypes.POINTER(ctypes.c_int32)
    pages = mmap.mmap(-1, 2 * mmap.PAGESIZE)
    threads = ctypes.c_int32.from_buffer(pages, mmap.PAGESIZE - 4)
    threads.value = 3
    assert ctypes.CDLL(None).mprotect(ctypes.byref(threads, 4), mmap.PAGESIZE, 0) == 0
    delegate = ctypes.c_void_p(library.TfLiteXNNPackDelegateCreate(ctypes.byref(threads)))
    assert library.TfLiteXNNPackDelegateGetOptions(delegate)[0] == 3
    library.TfLiteXNNPackDelegateDelete(delegate)


@pytest.mark.parametrize("kind", ["BackendBuffer", "Synchronization"])
def test_a_box_keeps_its_pointer(kind):
    library = ctypes.CDLL(LIBRARY)
    create, put, get, delete = (
        library[f"TfLite{kind}{verb}"] for verb in ("Create", "SetPtr", "GetPtr", "Delete")
    )
    create.restype = get.restype = ctypes.c_void_p
    box = ctypes.c_void_p(create())
    assert get(box) is None
    put(box, ctypes.c_void_p(42))
    assert get(box) == 42
    delete(box)
