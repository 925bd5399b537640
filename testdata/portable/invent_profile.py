"""Write a made-up profile in MinGW's layout: invent_profile.py OBJDUMP IMAGE OUTPUT.

Arcs are the image's direct calls and samples fall on its instructions, but all
counts are drawn at random, from a fixed seed.
"""

import random
import re
import struct
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

BIN_BYTES = 4
BSD44_VERSION = 0x51879
RATE = 100


@dataclass
class Function:
    instructions: list[int] = field(default_factory=list)
    calls: list[tuple[int, int]] = field(default_factory=list)  # return address, target
    after_mcount: int | None = None


def read_functions(listing: str) -> dict[int, Function]:
    functions: dict[int, Function] = {}
    for block in listing.split("\n\n"):
        function = Function()
        rows = re.findall(r"(?m)^ *([0-9a-f]+):\t([0-9a-f ]+)\t(.*)", block)
        for address, code, text in rows:
            function.instructions.append(int(address, 16))
            after = int(address, 16) + len(code.split())
            if re.match(r"call .*(mcount|fentry__)>", text):
                function.after_mcount = after
            elif call := re.match(r"call +([0-9a-f]+) <", text):
                function.calls.append((after, int(call[1], 16)))
        if rows:
            functions[function.instructions[0]] = function
    return functions


def main() -> None:
    objdump, image, output = sys.argv[1:]
    listing = subprocess.check_output([objdump, "--disassemble", "--wide", image], text=True)
    symbols = subprocess.check_output([objdump, "--syms", image], text=True)
    functions = read_functions(listing)
    low = min(functions)
    text_size = int(re.findall(r"(?m)0x([0-9a-f]+) etext$", symbols)[0], 16)
    bins = [0] * -(-text_size // BIN_BYTES)
    # On Win64 the 4-byte count is followed by 4 bytes of padding.
    word, arc = ("Q", "<QQI4x") if "pei-x86-64" in listing else ("I", "<III")

    rng = random.Random(1)
    arcs = b""
    for function in functions.values():
        if function.after_mcount:
            for address in rng.choices(function.instructions, k=4):
                bins[(address - low) // BIN_BYTES] += rng.randrange(25)
        for site, target in function.calls:
            if target in functions and (callee := functions[target].after_mcount):
                arcs += struct.pack(arc, site & -BIN_BYTES, callee, rng.randrange(1, 5000))

    layout = struct.Struct(f"<2{word}3I12x{len(bins)}H")
    high = low + len(bins) * BIN_BYTES
    Path(output).write_bytes(layout.pack(low, high, layout.size, BSD44_VERSION, RATE, *bins) + arcs)


if __name__ == "__main__":
    main()
