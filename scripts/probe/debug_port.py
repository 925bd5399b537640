"""A serial-wire debug port with one memory access port, after Arm's debug interface, ADIv5."""

from .chip import ROM_TABLE, Chip
from .emulator import BusError

# The debug port's registers.
IDCODE_OR_ABORT, CTRL_STAT, SELECT, RDBUFF = 0x0, 0x4, 0x8, 0xC
IDCODE = 0x2BA01477
POWER_UP_REQUESTS, STICKY_ERROR, CLEAR_STICKY_ERROR = 0x50000000, 1 << 5, 1 << 2

# The access port's.
CSW, TAR, DRW, BANKED, BASE, IDR = 0x00, 0x04, 0x0C, range(0x10, 0x20), 0xF8, 0xFC
AHB_AP = 0x24770011
SIZE, INCREMENT, PACKED, DEVICE_ENABLED = 0x7, 0x10, 0x20, 0x40


class DebugPort:
    """An access that the port refuses raises BusError."""

    def __init__(self, chip: Chip) -> None:
        self.chip = chip
        self.power = self.select = self.latest = self.address = 0
        self.settings = DEVICE_ENABLED | 2
        self.has_error = False

    def read_port(self, register: int) -> int:
        # The bit above each request confirms it.
        status = self.power | self.power << 1 | (STICKY_ERROR if self.has_error else 0)
        return {IDCODE_OR_ABORT: IDCODE, CTRL_STAT: status, RDBUFF: self.latest}.get(register, 0)

    def write_port(self, register: int, value: int) -> None:
        if register == IDCODE_OR_ABORT and value & CLEAR_STICKY_ERROR:
            self.has_error = False
        elif register == CTRL_STAT:
            self.power = value & POWER_UP_REQUESTS
        elif register == SELECT:
            self.select = value

    def access(self, register: int, value: int | None) -> int:
        """Reads a register of the selected access port, or writes `value` to it."""
        if self.has_error:
            raise BusError
        is_present = self.select >> 24 == 0
        try:
            self.latest = self._access(self.select & 0xF0 | register, value) if is_present else 0
        except BusError:
            self.has_error = True
            raise
        return self.latest

    def _access(self, register: int, value: int | None) -> int:
        if register == DRW:
            address = self.address & ~3
            if self.settings & INCREMENT:
                self.address += 1 << (self.settings & SIZE)
            return self._transfer(address, value)
        if register in BANKED:
            return self._transfer(self.address & ~0xF | register & 0xC, value)
        if register == CSW and value is not None:
            self.settings = value & ~PACKED | DEVICE_ENABLED
        elif register == TAR and value is not None:
            self.address = value
        known = {CSW: self.settings, TAR: self.address, BASE: ROM_TABLE | 0b11, IDR: AHB_AP}
        return known.get(register, 0)

    def _transfer(self, address: int, value: int | None) -> int:
        if value is None:
            return self.chip.read(address)
        self.chip.write(address, value)
        return 0
