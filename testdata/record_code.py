#!/usr/bin/env python3
"""Record what binutils says of each fixture's instructions, in its code.tsv.

    record_code.py [FIXTURE...]

Each row is an instruction that has a source line: its address and size, objdump's mnemonic and
branch target, and addr2line's frames as NAME@FILE:LINE, outermost first.
"""

import re
import subprocess
import sys
from pathlib import Path, PurePosixPath

TOOL_PREFIXES = {
    "aarch64": "aarch64-linux-gnu-",
    "android": "arm-linux-gnueabihf-",
    "cpp": "x86_64-linux-gnu-",
    "firmware": "arm-none-eabi-",
    "i686": "i686-linux-gnu-",
    "riscv64": "riscv64-linux-gnu-",
}
INSTRUCTION = re.compile(r"^ *([0-9a-f]+):\t([0-9a-f ]+)\t(\S+)(.*)$", re.MULTILINE)
TARGET = re.compile(r"\b([0-9a-f]+) <")
BRANCH = re.compile(r"call|j|b|cb|tb")


def output(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def frames(tool: str, image: str, addresses: list[str]) -> list[list[str]]:
    text = output(tool, "-afi", "-e", image, *addresses)
    chains = []
    for answer in re.split(r"^0x[0-9a-f]+\n", text, flags=re.MULTILINE)[1:]:
        lines = answer.splitlines()
        places = [PurePosixPath(line.split(" (")[0]).name for line in lines[1::2]]
        chains.append([f"{n}@{p}" for n, p in zip(lines[::2], places)][::-1])
    return chains


def record(fixture: str) -> None:
    folder, prefix = Path(__file__).parent / fixture, TOOL_PREFIXES[fixture]
    image = str(folder / "image")
    listing = output(prefix + "objdump", "-dz", "--insn-width=16", image)
    instructions = INSTRUCTION.findall(listing)
    # Binutils misses inlined calls whose ranges are indexed, as clang writes them.
    tool = "llvm-addr2line" if fixture == "i686" else prefix + "addr2line"
    chains = frames(tool, image, [address for address, *_ in instructions])
    rows = []
    for (address, code, mnemonic, operands), chain in zip(instructions, chains):
        if chain[-1].endswith((":0", ":?")):
            continue
        # After `*` is where the target is kept, not the target.
        is_direct = BRANCH.match(mnemonic) and "*" not in operands
        target = TARGET.search(operands) if is_direct else None
        size = len(code.replace(" ", "")) // 2
        fields = [address, str(size), mnemonic, target[1] if target else "-", *chain]
        rows.append("\t".join(fields) + "\n")
    (folder / "code.tsv").write_text("".join(rows))


if __name__ == "__main__":
    for name in sys.argv[1:] or TOOL_PREFIXES:
        record(name)
