"""Runs inside GDB. Notes the registers and all of RAM at some moments of the firmware's third
cycle, with what the compiler and the scheduler's own records say of the stacks."""

import gzip
import importlib
import json
import re
from pathlib import Path
from typing import Any

gdb = importlib.import_module("gdb")

# By the tick after which each is taken. app.c has the timetable.
MOMENTS = {
    "holding": 207,
    "inversion": 215,
    "interrupt": 220,
    "watchdog": 226,
    "deep": 272,
    "idle": 290,
}


def value(expression: str) -> int:
    return int(gdb.parse_and_eval(f"(unsigned)({expression})"))


def memory(start: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(start, size))


def is_riscv() -> bool:
    return "riscv" in gdb.newest_frame().architecture().name()


def run_to(place: str) -> None:
    gdb.execute(f"tbreak {place}", to_string=True)
    gdb.execute("continue", to_string=True)


def registers() -> dict[str, int]:
    general = [it.name for it in gdb.newest_frame().architecture().registers("general")]
    found = {name: value(f"${name}") for name in general[: 33 if is_riscv() else 17]}
    if not is_riscv():
        found["psp"] = value("interrupted_frame" if found["xpsr"] & 0x1FF else "$sp")
    return found


def ram() -> tuple[int, str]:
    sections = re.findall(r"(\w+) - (\w+) is \.s?bss", gdb.execute("info files", to_string=True))
    bounds = [int(address, 16) for section in sections for address in section]
    return min(bounds), memory(min(bounds), max(bounds) - min(bounds)).hex()


def stack(bottom: int, size: int, paint: int) -> dict[str, int | None]:
    words = memoryview(memory(bottom, size)).cast("I")
    lowest = next(4 * at for at, word in enumerate(words) if word != paint)
    return {"bottom": bottom, "size": size, "marked": size - lowest if paint else None}


def stacks() -> dict[str, Any]:
    # The vectors and the reset code know the interrupt stack by the kernel's name for it.
    names = ("interrupt_stack", "z_interrupt_stacks", "g_intstackalloc", "xISRStack")
    interrupts = next(filter(gdb.lookup_global_symbol, names))
    found = {"(interrupt stack)": stack(value(interrupts), 512, value("kernel.interrupt_paint"))}
    for task in (f"tasks[{number}]" for number in range(8)):
        if value(f"{task}.function"):
            bounds = value(f"{task}.stack"), value(f"{task}.size")
            name = gdb.parse_and_eval(f"{task}.name").string()
            found[name] = stack(*bounds, value("kernel.task_paint"))
    return found


def frames(folder: Path) -> dict[str, int]:
    lines = [line for file in sorted(folder.glob("*.su")) for line in file.read_text().splitlines()]
    return {line.split("\t")[0].split(":")[-1]: int(line.split("\t")[1]) for line in lines}


def snapshot(output: str, usage_folder: str) -> None:
    moments, seen = {}, []
    for name, tick in MOMENTS.items():
        run_to(f"sample_adc if ticks == {tick}")
        if not value("current"):
            run_to("wait_for_tick")
        elif name == "interrupt":
            # The breakpoint is before the function has made its frame.
            gdb.execute("stepi 10", to_string=True)
        else:
            run_to(f"*{value('$mepc' if is_riscv() else 'interrupted_frame[6]')}")
        moments[name] = {"registers": registers(), "memory": [ram()], "stack": []}
        seen.append(stacks())
    assert all(it == seen[0] for it in seen), "the marks still move"
    whole = {"moments": moments, "stacks": seen[0], "frames": frames(Path(usage_folder))}
    Path(output).write_bytes(gzip.compress(json.dumps(whole).encode(), mtime=0))
