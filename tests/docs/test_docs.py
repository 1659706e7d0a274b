"""Every command and snippet of the README and the docs is run, page by page, in a scratch folder.

The exceptions are all in NOT_RUN, each with its reason and with what is checked in its place.
"""

import os
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest

from tests.casekit.build import BUILD, ROOT
from tests.docs.snippets import PAGES, snippets
from tests.modelkit import Model


class Scratch:
    """Looks like a built checkout, with the files that the pages call the reader's own."""

    def __init__(self, folder):
        self.folder = folder
        for name in "bench", "examples", "include", "src", "tests", "Makefile":
            (folder / name).symlink_to(ROOT / name)
        for name, target in {
            "flexlite": folder,
            "model.tflite": ROOT / "examples/digits_lstm.tflite",
            "input.npy": ROOT / "examples/digit.npy",
            "app.c": ROOT / "examples/read_digit.c",
            "libplugin.so": BUILD / "libarithmetic_delegate.so",
        }.items():
            (folder / name).symlink_to(target)
        for name in "build", "bin", ".venv/bin":
            (folder / name).mkdir(parents=True)
        for built in filter(os.path.isfile, BUILD.iterdir()):
            (folder / "build" / built.name).symlink_to(built)
        (folder / "bin/flexlite-run").symlink_to(BUILD / "flexlite-run")
        for name, words in (
            ("bin/python", ""),
            (".venv/bin/python", ""),
            ("bin/flexlite", "-m flexlite"),
        ):
            (folder / name).write_text(
                f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {words} "$@"\n'
            )
            (folder / name).chmod(0o755)
        (folder / "app.py").write_text(
            "from ai_edge_litert.interpreter import Interpreter\n"
            "model = Interpreter('model.tflite')\nmodel.allocate_tensors()\nmodel.invoke()\n"
        )
        np.save(folder / "images.npy", np.load(folder / "input.npy").repeat(4, axis=0))

    def shell(self, line, may_fail=False):
        libraries = self.folder / ".local/lib", self.folder / ".local/lib64"
        environment = os.environ | {
            "HOME": str(self.folder),
            "PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}",
            "PYTHONPATH": str(BUILD / "python"),
            "PKG_CONFIG_PATH": ":".join(str(folder / "pkgconfig") for folder in libraries),
            "CMAKE_PREFIX_PATH": str(self.folder / ".local"),
            "LD_LIBRARY_PATH": f"{BUILD}:{self.folder}",
            "MAKEFLAGS": "",
        }
        result = subprocess.run(
            line, shell=True, cwd=self.folder, env=environment, capture_output=True, text=True
        )
        assert may_fail or result.returncode == 0, f"{line}\n{result.stdout}{result.stderr}"
        return result.stdout + result.stderr * may_fail

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(text.encode() if isinstance(text, str) else text)


# ---- What is not run as it stands.


def target_exists(scratch, line):
    first, _, rest = line.partition(" && ")
    scratch.shell(f"cd {shlex.quote(str(ROOT))} && {first} --dry-run")
    if rest:
        run_command(scratch, rest)


def options_exist(scratch, line):
    """The program starts, and its help has each option."""
    usage = scratch.shell(re.match(r"\S+( -m \S+)?", line)[0] + " --help", may_fail=True)
    assert "usage: " in usage.lower(), usage
    for option in re.findall(r" (--[\w-]+)", line):
        assert option in usage, line


def source_has_options(_, line):
    """For a program that cannot be started here."""
    name = re.search(r"python (?:-m )?(\S+)", line)[1].removesuffix(".py")
    module = ROOT / name.replace(".", "/")
    source = (module / "__main__.py" if module.is_dir() else module.with_suffix(".py")).read_text()
    for option in re.findall(r" (--[\w-]+)", line):
        assert f'"{option}"' in source, line


def text_of(*patterns):
    return "".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))


def packages_are_used(_, line):
    scripts = text_of("Makefile", ".ci/run", "tools/*.sh", "tests/**/requirements.txt")
    for package in shlex.split(line.partition(" install ")[2], comments=True):
        assert package in scripts, line


def toolchain_exists(_, line):
    for path in re.findall(r"--toolchain (\S+)", line):
        assert (ROOT / path).is_file(), line
    for variable in re.findall(r" -D(\w+)", line):
        assert variable in text_of("CMakeLists.txt", "cmake/**/*.cmake"), line


def covered_by(path, text):
    def check(_, line):
        assert text in (ROOT / path).read_text(), f"{path} no longer stands in for: {line}"

    return check


# A pattern for the start of the command, why it is not run, and what is checked instead.
NOT_RUN = [
    (r"(\w+=\S+ )*make\b", "it builds, or is CI itself", target_exists),
    (
        r"pip install '?\.",
        "it builds, for minutes",
        covered_by("tests/package/install.sh", "[cli]"),
    ),
    (r"pip install dist/", "it is for a device", covered_by("tools/dist.sh", "-cp311-abi3-")),
    (r".*\b(pip|apt-get|apt) install ", "it would change this machine", packages_are_used),
    (
        r"cmake .*build-small",
        "it builds again",
        covered_by("tests/selective/test_build.py", "-DFLEXLITE_OPS="),
    ),
    (r"(CC=\S+ )?cmake -B ", "it needs another compiler", toolchain_exists),
    (
        r".*\$LIBTENSORFLOW",
        "it needs TensorFlow",
        covered_by("tests/fallback/test_docs.py", 'example("sh")'),
    ),
    (r".* go build", "it needs Go", covered_by("tests/library/test_install.py", "-lXNNPACK")),
    (
        r"build-fuzz/graph_fuzzer",
        "it needs a finding",
        covered_by("tests/fuzz/graph_fuzzer.c", "LLVMFuzzer"),
    ),
    (r"\S*python -m (tests.generate|bench.models)", "it needs TensorFlow", source_has_options),
    (r"\S*python -m bench\.", "it times models, for minutes", source_has_options),
    (r"\S*python -m tests.casekit(?!.* -k )", "it goes through whole suites", options_exist),
    (r"build/replay", "it goes through whole suites", options_exist),
    (r"python tools/model_loops", "it needs llvm-mca and a cross compiler", source_has_options),
]


def run_command(scratch, line, prints=None):
    for pattern, _, check in NOT_RUN:
        if re.match(pattern, line):
            return check(scratch, line)
    printed = scratch.shell(line)
    assert prints is None or matches(printed, prints), f"{line}\n{printed}"
    return None


def matches(printed, shown):
    """Decimals may differ in their last places, as they do between instruction sets."""

    def outline(text):
        text = re.sub(r"(\d\.\d\d)\d+", r"\1", text)
        return " ".join(text.split())

    pattern = ".*".join(re.escape(part.strip()) for part in outline(shown).split("..."))
    return re.fullmatch(pattern, outline(printed)) is not None


# ---- Blocks that show output, by a text in each, with what prints them.


def digit(scratch):
    return scratch.shell("build/read_digit model.tflite input.npy")


def mismatch(scratch):
    model = Model()
    a, b = model.main.input([2, 3], name="a"), model.main.input([4], name="b")
    model.main.builtin("ADD", [a, b], [model.main.output([2, 3])])
    scratch.write("add.tflite", bytes(model))
    return scratch.shell("flexlite-run add.tflite", may_fail=True)


def partition(scratch):
    model = Model()
    x, twice = model.main.input([2]), model.main.tensor([2])
    model.main.builtin("ADD", [x, x], [twice])
    model.main.builtin("NEG", [x], [model.main.output([2])])
    model.main.builtin("MUL", [twice, x], [model.main.output([2])])
    scratch.write("add.tflite", bytes(model))
    delegate = "--external_delegate_path=libplugin.so --external_delegate_options=verbose:1"
    return scratch.shell(f"flexlite-run add.tflite {delegate} 2>&1 | grep partition")


OUTPUTS = {"This is the digit": digit, "do not broadcast": mismatch, "partition: nodes": partition}

# ---- What the Python of a page prints.

PRINTS = {
    "README.md": r"\[b'weather'\]\n",
    "docs/python.md": r"\[b'weather' b'lights'\]\n\[\[(3\.9|4\.0)\d*\]\]\n5\n5\n",
}

# ---- Fragments of C, by a text in each, with the program around it and the compiler's arguments.

HOST = """
    #include "flexlite.h"
    #include "flexlite_delegate.h"
    #include "tensorflow/lite/c/c_api_experimental.h"
    #include "tensorflow/lite/delegates/external/external_delegate.h"
    int main(void) {
        TfLiteModel *model = TfLiteModelCreateFromFile("model.tflite");
        %s
        return TfLiteInterpreterAllocateTensors(interpreter) ||
               TfLiteInterpreterInvoke(interpreter);
    }
"""
RUN = "-Lbuild -lflexlite -lflexlite_delegate && ./a.out"
FRAGMENTS = {
    "FlexliteFlexDelegateApply": (HOST % "%s if (status) return 1;", RUN),
    "TfLiteExternalDelegateCreate": (
        HOST
        % """TfLiteInterpreterOptions *options = TfLiteInterpreterOptionsCreate();
        TfLiteRegistration shrink = {0};
        %s
        TfLiteInterpreter *interpreter = TfLiteInterpreterCreate(model, options);
        if (!delegate) return 1;""",
        RUN,
    ),
    # tests/fallback/ runs it with a library.
    "SetTensorFlowLibrary": (HOST % 'const char *libtensorflow = "unused.so"; %s', RUN),
    "const fl_op fl_op_unpack": (
        '#include "ops/array/common.h"\n'
        "typedef int split_state;\n"
        "fl_status unpack_shape(fl_call *), split_plan(fl_call *), split_run(fl_call *); %s",
        "-c",
    ),
    "unpack_attrs": (
        '#include "ops/array/array.h"\n#include "graph/binding.h"\n'
        "fl_status adapt_builtin_unpack(fl_call *); %s};",
        "-c",
    ),
}


def run_c(scratch, code):
    around, arguments = next(entry for text, entry in FRAGMENTS.items() if text in code)
    code = code.replace("\n\n{FL_", "\nconst fl_binding rows[] = {{FL_")
    scratch.write("fragment.c", around % code)
    scratch.shell(f"cc -std=c11 -Werror -Iinclude -Isrc fragment.c {arguments}")


def run_cmake(scratch, code):
    start = "cmake_minimum_required(VERSION 3.18)\nproject(app C)\nadd_executable(app ../app.c)\n"
    scratch.write("user/CMakeLists.txt", start + code)
    scratch.shell("cd user && cmake . && cmake --build . && ./app ../model.tflite ../input.npy")


@pytest.mark.parametrize("page", [page for page in PAGES if snippets(page, OUTPUTS)])
def test_a_page(page, tmp_path):
    scratch = Scratch(tmp_path)
    printed_by_python = ""
    for language, text, prints in snippets(page, OUTPUTS):
        match language:
            case "inline" if re.fullmatch(r"flexlite \w+", text):  # It only names a subcommand.
                scratch.shell(f"{text} --help")
            case "sh" | "inline":
                run_command(scratch, text, prints)
            case "output":
                printer = next(printer for key, printer in OUTPUTS.items() if key in text)
                assert matches(printer(scratch), text)
            case "python":
                scratch.write("snippet.py", text)
                printed_by_python += scratch.shell("python snippet.py")
            case "c":
                run_c(scratch, text)
            case "cmake":
                run_cmake(scratch, text)
            case _:
                pytest.fail(f"nothing runs a block of {language}")
    assert re.fullmatch(PRINTS.get(page, ""), printed_by_python)


def test_every_exception_is_needed():
    found = [snippet.text for page in PAGES for snippet in snippets(page, OUTPUTS)]
    for pattern, *_ in NOT_RUN:
        assert any(re.match(pattern, text) for text in found), pattern
    for key in [*OUTPUTS, *FRAGMENTS]:
        assert any(key in text for text in found), key
