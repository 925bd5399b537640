"""Runs inside GDB. Steps through two rounds of work, and notes the state at each instruction. The
callers come from watching calls and returns, and from no unwinder."""

import gzip
import importlib
import json

gdb = importlib.import_module("gdb")

SIGTRAP = "05"
CALLS = {"bl", "blx", "blne", "blr", "call", "jal", "jalr"}
SYSTEM_REGISTERS = ("mepc", "mscratch", "ELR_EL1", "SPSR_EL1")
STATUS_REGISTERS = ("cpsr", "xpsr")


def register(name: str) -> int:
    value = gdb.newest_frame().read_register(name)
    return int(value) % (1 << 8 * int(value.type.sizeof))


def registers() -> dict[str, int]:
    machine = gdb.newest_frame().architecture()
    general = [it.name for it in machine.registers("general")]
    known = {it.name for it in machine.registers()}
    names = [
        *general[: 17 if "rip" in known else 34],
        *(it for it in SYSTEM_REGISTERS + STATUS_REGISTERS if it in known),
    ]
    return {name.lower(): register(name) for name in names}


def address_of(function: str) -> int:
    return int(gdb.parse_and_eval(f"&{function}")) & ~1


def symbol(address: int) -> tuple[str, bool]:
    """The symbol that holds an address, and whether it starts there."""
    words = gdb.execute(f"info symbol {address}", to_string=True).split()
    return words[0], words[1] != "+"


def memory(start: int, end: int) -> str:
    return bytes(gdb.selected_inferior().read_memory(start, end - start)).hex()


def process_stack_pointer(before: int, pc: int) -> int:
    """QEMU does not give it, so it is worked out, and confirmed by the interrupted address."""
    start = (before - (0x20 if register("lr") & 0x10 else 0x68)) & ~7
    assert memory(start + 24, start + 28) == pc.to_bytes(4, "little").hex()
    return start


def step(request: str) -> str:
    """By the server, since GDB would step over exceptions. Gives the signal of the stop."""
    reply = gdb.selected_inferior().connection.send_packet(request)
    gdb.execute("maintenance flush register-cache", to_string=True)
    gdb.execute("maintenance flush dcache", to_string=True)
    return str(reply[1:3].decode())


def trace(output: str, is_assembly: bool) -> None:
    tops: list[int] = []
    # Return addresses, outermost first. None follows an interrupted address.
    callers: list[int | None] = []
    stops, rounds, psp = {}, 0, None
    while rounds < 3:
        pc, sp = register("pc"), register("sp")
        rounds += pc == address_of("round" if is_assembly else "many_cheap")
        if rounds:
            tops = tops or [sp + 32 if "signal" in output else -(-sp // 0x100) * 0x100]
            is_apart = psp is not None and None in callers
            stacks = (
                [(psp, tops[0]), (sp, tops[0] - 0x8000)] if psp and is_apart else [(sp, tops[0])]
            )
            if is_assembly:
                stacks = [(address_of("memory"), address_of("memory_end"))]
            stops[pc, sp, *callers] = {
                "registers": registers() | ({"psp": psp} if is_apart else {}),
                "memory": [(start, memory(start, end)) for start, end in stacks if start < end],
                "stack": [pc, *reversed(callers)],
            }
        instruction = gdb.newest_frame().architecture().disassemble(pc)[0]
        following = pc + instruction["length"]
        signal = step("s")
        now = register("pc")
        (source, _), (function, is_start) = symbol(pc), symbol(now)
        if signal != SIGTRAP:
            step(f"vCont;S{signal}")
            callers += [now, None]
        elif is_start and function.startswith("handler"):
            callers += [following if instruction["asm"].startswith("svc") else pc, None]
            psp = process_stack_pointer(sp, following) if "psp" in output else None
        elif instruction["asm"].split()[0] in CALLS:
            # A call into the same function is a far jump, or of a subroutine that shares its frame.
            if is_start or function != source:
                callers.append(following)
        elif callers and callers[-1] == now:
            callers.pop()
        elif "_case_" in function:
            # The helper of a switch changes its return address.
            callers[-1] = register("lr") & ~1
        # QEMU's step out of a signal's handler runs one more instruction, which may be a return.
        elif callers[-3:] == [now, *callers[-2:-1], None]:
            del callers[-3:]
        elif callers and callers[-1] is None and 0 <= now - (callers[-2] or 0) <= 4:
            del callers[-2:]
    with open(output, "wb") as file:
        file.write(gzip.compress(json.dumps([*stops.values()]).encode(), mtime=0))
