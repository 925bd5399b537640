"""What a Cortex-M shows its debugger, after the ARMv7-M manual. QEMU has none of these registers."""

import time
from dataclasses import dataclass, field

from .emulator import BusError, Emulator

ROM_TABLE = 0xE00FF000
SYSTEM_CONTROL, DWT, FPB = 0xE000E000, 0xE0001000, 0xE0002000
DWT_PCSR = DWT + 0x1C
DFSR, DHCSR, DCRSR, DCRDR, DEMCR = 0xE000ED30, 0xE000EDF0, 0xE000EDF4, 0xE000EDF8, 0xE000EDFC

DEBUG_KEY = 0xA05F
C_DEBUGEN, C_HALT = 1 << 0, 1 << 1
S_REGRDY, S_HALT, S_SLEEP, S_RETIRE_ST, S_RESET_ST = 1 << 16, 1 << 17, 1 << 18, 1 << 24, 1 << 25
DFSR_HALTED, REGISTER_WRITE, TRCENA = 1 << 0, 1 << 16, 1 << 24
SP, PC, MSP = 13, 15, 17
NO_ADDRESS = 0xFFFFFFFF
WFI = b"\x30\xbf"

PERIPHERALS = 0x40000000
# Memory is fetched from QEMU in blocks, so that a packet does not take longer than a real one.
BLOCK = 256


@dataclass
class Experience:
    """What the chip went through, from its first resume to its last."""

    halts: int = 0
    halted: float = 0.0
    ran: float = 0.0
    packets: int = 0
    packets_in_halts: int = 0
    writes: list[str] = field(default_factory=list)
    """To anything but the debugger's own registers."""

    def share_halted(self) -> float:
        return self.halted / (self.halted + self.ran) if self.halts else 0


def component(base: int, kind: int, part: int) -> dict[int, int]:
    """The registers by which a CoreSight component of Arm's names itself."""
    peripheral = [part & 0xFF, 0xB0 | part >> 8, 0x0B, 0]
    preamble = [0x0D, kind << 4, 0x05, 0xB1]
    return {base + 0xFD0: 4} | {
        base + 0xFE0 + 4 * index: value for index, value in enumerate(peripheral + preamble)
    }


def registers_after_reset() -> dict[int, int]:
    parts = {SYSTEM_CONTROL: 0x00C, DWT: 0x002, FPB: 0x003}
    registers = component(ROM_TABLE, 0x1, 0x4C4) | {DFSR: 0, DCRDR: 0, DEMCR: 0}
    for index, (base, part) in enumerate(parts.items()):
        registers |= component(base, 0xE, part)
        registers[ROM_TABLE + 4 * index] = (base - ROM_TABLE) % (1 << 32) | 0b11
    return registers


class Chip:
    def __init__(self, emulator: Emulator) -> None:
        self.emulator = emulator
        self.has_pcsr = True
        self.hides_sleep = False
        """DWT_PCSR gives no address while the core sleeps."""
        self.was_reset = False
        self.is_halted = False
        self.experience = Experience()
        self._debug = registers_after_reset()
        self._control = 0
        self._resumed: float | None = None
        self._stopped: float | None = None
        self._packets = 0
        self._blocks: dict[int, bytes] = {}
        self._registers: list[int] = []
        self._is_asleep = False

    def take_experience(self) -> Experience:
        experience, self.experience = self.experience, Experience()
        self._resumed = self._stopped = None
        return experience

    def end_packet(self) -> None:
        """QEMU stands still while it is read, which a running chip must not show for long."""
        self.experience.packets += 1
        if self.is_halted:
            self._packets += 1
        else:
            self._blocks.clear()
            self.emulator.resume()

    def read(self, address: int) -> int:
        if address == DHCSR:
            return self._status()
        if address == DWT_PCSR:
            return self._sample()
        if self._is_debug_register(address):
            return self._debug.get(address, 0)
        size = BLOCK if address < PERIPHERALS else 4
        start = address - address % size
        if start not in self._blocks:
            self._blocks[start] = self.emulator.read(start, size)
        return int.from_bytes(self._blocks[start][address - start :][:4], "little")

    def write(self, address: int, value: int) -> None:
        if address == DHCSR and value >> 16 == DEBUG_KEY:
            self._control = value & 0xF
            self._set_halted(value & (C_DEBUGEN | C_HALT) == C_DEBUGEN | C_HALT)
        elif address == DCRSR and value & REGISTER_WRITE:
            self.experience.writes.append(f"register {value & 0x7F}")
        elif address == DCRSR:
            self._debug[DCRDR] = self._core_register(value & 0x7F)
        elif address == DFSR:
            self._debug[DFSR] &= ~value
        elif address in (DCRDR, DEMCR):
            self._debug[address] = value
        elif not self._is_debug_register(address):
            self.experience.writes.append(f"{address:#x}")
            raise BusError

    def _is_debug_register(self, address: int) -> bool:
        unit = address & ~0xFFF
        return address in self._debug or address == DHCSR or unit in (DWT, FPB, ROM_TABLE)

    def _status(self) -> int:
        bits = self._control | S_REGRDY | (S_RESET_ST if self.was_reset else 0)
        self.was_reset = False
        if self.is_halted:
            return bits | S_HALT
        return bits | (S_SLEEP if self._is_asleep else S_RETIRE_ST)

    def _sample(self) -> int:
        if not self.has_pcsr:
            return 0
        if self.is_halted or not self._debug[DEMCR] & TRCENA:
            return NO_ADDRESS
        pc = self.emulator.registers()[PC]
        self._is_asleep = self.hides_sleep and self.emulator.read(pc - 2, 2) == WFI
        return NO_ADDRESS if self._is_asleep else pc

    def _core_register(self, number: int) -> int:
        """The programs here use only the main stack, and the rest is of no use to a profiler."""
        if not self.is_halted or number > MSP:
            return 0
        self._registers = self._registers or self.emulator.registers()
        return self._registers[SP if number == MSP else number]

    def _set_halted(self, is_halted: bool) -> None:
        if is_halted == self.is_halted:
            return
        now, self.is_halted = time.monotonic(), is_halted
        self._blocks, self._registers, self._is_asleep = {}, [], False
        if is_halted:
            self.emulator.stop()
            self._debug[DFSR] |= DFSR_HALTED
            self._stopped, self._packets = now, 0
            return
        if self._resumed is not None and self._stopped is not None:
            self.experience.halts += 1
            self.experience.ran += self._stopped - self._resumed
            self.experience.halted += now - self._stopped
            self.experience.packets_in_halts += self._packets
        self._resumed = now
