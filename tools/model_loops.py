"""Prints how busy the inner loop of each GEMM keeps the multipliers, by llvm-mca's models.

The share is the time that the loop's multiply-adds would take alone, over that of the whole loop.
The models know nothing of caches, so this judges the compiler's code and is no timing.
"""

import argparse
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "src"
ITERATIONS = 200


@dataclass(frozen=True)
class Loop:
    name: str
    file: str
    flags: str
    arithmetic: str  # A pattern for the mnemonics that multiply and add.
    products: float  # For each of those.
    cores: str


AVX2 = "-mavx2 -mfma -mf16c"
AVX512 = f"{AVX2} -mavx512f -mavx512bw -mavx512dq -mavx512vl"
DOT = "-march=armv8.2-a+dotprod"
ARM = "cortex-a55 neoverse-n1"
ICE_LAKE = "icelake-server"

LOOPS = {
    "aarch64": [
        Loop("float32", "gemm_vector.c", "", "fmla", 4, ARM),
        Loop("16-bit rows, NEON", "gemm_q8_neon.c", "", "smlal2?", 4, ARM),
        Loop("8-bit, NEON", "dot_arm.c", "", "smull2?|sadalp", 4, ARM),
        Loop("8-bit, dot", "dot_arm.c", DOT, "sdot", 16, ARM),
        Loop("8-bit, i8mm", "dot_arm.c", f"{DOT}+i8mm", "smmla", 32, "neoverse-v1"),
    ],
    "x86_64": [
        Loop("float32, AVX2", "gemm_vector.c", AVX2, "vfmadd...ps", 8, ICE_LAKE),
        Loop("float32, AVX-512", "gemm_vector.c", AVX512, "vfmadd...ps", 16, ICE_LAKE),
        Loop("16-bit rows, AVX2", "gemm_q8_avx2.c", AVX2, "vpmaddwd|vpaddd", 8, ICE_LAKE),
        Loop("8-bit, VNNI", "dot_vnni.c", f"{AVX512} -mavx512vnni", "vpdpbusd", 64, ICE_LAKE),
    ],
}


def output_of(command: list[str], text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def straight_loops(assembly: str) -> list[list[str]]:
    """The instructions of each loop that has no branch but its last."""
    loops = []
    body: list[str] = []  # Since the last branch.
    labels: dict[str, int] = {}
    for line in assembly.splitlines():
        if label := re.match(r"(\.L\w+):", line):
            labels[label[1]] = len(body)
        elif re.match(r"\t[a-z{]", line):
            body.append(line.strip())
            if target := re.search(r"\s(\.L\w+)$", line):
                if target[1] in labels:
                    loops.append(body[labels[target[1]] :])
                body, labels = [], {}
    return loops


def model(mca: str, processor: str, core: str, instructions: list[str]) -> tuple[float, float]:
    """The cycles of one iteration, and the fewest that the core's units would allow."""
    report = output_of(
        [mca, f"-mtriple={processor}", f"-mcpu={core}", f"-iterations={ITERATIONS}"],
        "\n".join(instructions),
    )
    total, least = re.findall(r"(?:Total Cycles|Block RThroughput): +([\d.]+)", report)
    return float(total) / ITERATIONS, float(least)


def judge(loop: Loop, processor: str, compiler: list[str], mca: str) -> None:
    def arithmetic(body: list[str]) -> list[str]:
        return [line for line in body if re.fullmatch(loop.arithmetic, line.split()[0])]

    flags = f"-O3 -std=c11 -ffp-contract=off -w -S -o - -DFL_VECTOR_ISA=modelled {loop.flags}"
    file = SOURCE / "kernels/gemm" / loop.file
    assembly = output_of([*compiler, *flags.split(), f"-I{SOURCE}", str(file)])
    # The full tile has the most arithmetic, and for that the least else.
    body = max(straight_loops(assembly), key=lambda body: (len(arithmetic(body)), -len(body)))
    spills = sum(bool(re.search(r"\[sp\b|\(%rsp\)", line)) for line in body)
    for core in loop.cores.split():
        whole, _ = model(mca, processor, core, body)
        share = model(mca, processor, core, arithmetic(body))[1] / whole
        rate = len(arithmetic(body)) * loop.products / whole
        print(f"| {loop.name} | {core} | {len(body)} | {spills} | {rate:.1f} | {share:.0%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processor", choices=LOOPS, action="append")
    parser.add_argument("--clang", action="store_true", help="judge Clang's code and not GCC's")
    parser.add_argument("--mca", default="llvm-mca-19", help="older ones do not know these cores")
    options = parser.parse_args()
    print("| Loop | Core | Instructions | On the stack | Products a cycle | Share |")
    print("|---|---|---|---|---|---|")
    for processor in options.processor or LOOPS:
        triple = f"{processor}-linux-gnu"
        gcc = [f"{triple}-gcc", "-fno-schedule-insns"]  # As the build has it.
        compiler = ["clang", f"--target={triple}"] if options.clang else gcc
        for loop in LOOPS[processor]:
            judge(loop, processor, compiler, options.mca)


if __name__ == "__main__":
    main()
