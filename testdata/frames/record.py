#!/usr/bin/env python3
"""Print llvm-symbolizer's frames for every address in the functions of each IMAGE.

A row is an image, a range of addresses, the line in the outermost function, and then for each
inlined function its name, the line of its definition, and its line.
"""

import itertools
import json
import os
import subprocess
import sys
from typing import Any


def output(*command: str, text: str = "", folder: str = ".") -> list[str]:
    done = subprocess.run(
        command, input=text, cwd=folder, capture_output=True, text=True, check=True
    )
    return done.stdout.splitlines()


def addresses(image: str) -> list[int]:
    found: set[int] = set()
    for line in output("llvm-nm", "--print-size", "--defined-only", image):
        start, size, kind, *_ = line.split()
        if kind in "tTW":
            found.update(range(int(start, 16), int(start, 16) + int(size, 16)))
    return sorted(found)


def place(path: str, number: int) -> str:
    steps = (step for step in path.split("/") if step != ".")
    return f"{'/'.join(steps)}:{number}" if number else "-"


def spelled(answer: Any) -> str:
    outer, *inlined = reversed(answer["Symbol"])
    words = [place(outer["FileName"], outer["Line"])]
    for frame in inlined:
        start = place(frame["StartFileName"], frame["StartLine"])
        words += [frame["FunctionName"], start, place(frame["FileName"], frame["Line"])]
    return "\t".join(words)


def record(image: str) -> None:
    wanted = addresses(image)
    command = ["llvm-symbolizer", "--no-demangle", "--output-style=JSON"]
    questions = "".join(f"{os.path.abspath(image)} {address:#x}\n" for address in wanted)
    # It looks for a .dwo only from the working directory.
    answers = output(*command, text=questions, folder=os.path.dirname(image) or ".")
    # An address less its index is the same throughout a run without gaps.
    keys = (
        (address - index, spelled(json.loads(answer)))
        for index, (address, answer) in enumerate(zip(wanted, answers, strict=True))
    )
    first = 0
    for (_, frames), run in itertools.groupby(keys):
        start, count = wanted[first], len(list(run))
        print(f"{image}\t{start:x}\t{start + count:x}\t{frames}")
        first += count


for argument in sys.argv[1:]:
    record(argument)
