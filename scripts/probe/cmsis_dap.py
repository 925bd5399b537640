"""The probe: CMSIS-DAP's commands, with a socket of packets in the place of USB."""

import contextlib
import io
import socket
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from .chip import Chip
from .debug_port import IDCODE_OR_ABORT, DebugPort
from .emulator import BusError

# A full-speed probe has packets of this size, and answers one in each frame of USB.
PACKET_SIZE, PACKET_TIME, PACKETS_QUEUED = 64, 0.001, 4

INFO, CONNECT, TRANSFER, TRANSFER_BLOCK, WRITE_ABORT, PINS = 0x00, 0x02, 0x05, 0x06, 0x08, 0x10
SERIAL_WIRE = 1
FACTS = {
    0x04: b"1.2.0\0",
    0xF0: bytes([SERIAL_WIRE]),
    0xFE: bytes([PACKETS_QUEUED]),
    0xFF: PACKET_SIZE.to_bytes(2, "little"),
}

# The bits of a transfer's request, and its outcomes.
TO_ACCESS_PORT, READ, REGISTER, MATCH_VALUE, MATCH_MASK = 0x01, 0x02, 0x0C, 0x10, 0x20
OK, FAULT, NO_ANSWER = 1, 4, 7


class Probe:
    def __init__(self, chip: Chip) -> None:
        self.chip = chip
        self.port = DebugPort(chip)
        self._deafness = self._deaf_until = 0.0

    def deafen(self, seconds: float) -> None:
        """As in deep sleep, which can begin only while the core runs."""
        self._deafness = seconds

    @contextlib.contextmanager
    def plugged_in(self, path: Path) -> Iterator[None]:
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
            listener.bind(str(path))
            listener.listen()
            threading.Thread(target=self._serve, args=(listener,), daemon=True).start()
            yield

    def _serve(self, listener: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while True:
                with listener.accept()[0] as usb:
                    while packet := usb.recv(PACKET_SIZE):
                        due = time.monotonic() + PACKET_TIME
                        reply = packet[:1] + self._answer(packet[0], io.BytesIO(packet[1:]))
                        self.chip.end_packet()
                        time.sleep(max(0, due - time.monotonic()))
                        usb.send(reply.ljust(PACKET_SIZE, b"\0"))

    def _answer(self, command: int, fields: io.BytesIO) -> bytes:
        def number(size: int) -> int:
            return int.from_bytes(fields.read(size), "little")

        def with_value(request: int) -> tuple[int, int | None]:
            is_plain_read = request & (READ | MATCH_VALUE) == READ
            return request, None if is_plain_read else number(4)

        if command == INFO:
            fact = FACTS.get(number(1), b"")
            return bytes([len(fact)]) + fact
        # The next three begin with the device's place in a JTAG chain.
        number(1)
        if command == TRANSFER:
            return self._transfer((with_value(number(1)) for _ in range(number(1))), 1)
        if command == TRANSFER_BLOCK:
            count, request = number(2), number(1)
            return self._transfer((with_value(request) for _ in range(count)), 2)
        if command == WRITE_ABORT:
            self.port.write_port(IDCODE_OR_ABORT, number(4))
        return bytes([{CONNECT: SERIAL_WIRE, PINS: 0xFF}.get(command, 0)])

    def _transfer(self, transfers: Iterable[tuple[int, int | None]], count_size: int) -> bytes:
        if self._deafness and not self.chip.is_halted:
            self._deaf_until, self._deafness = time.monotonic() + self._deafness, 0
        if time.monotonic() < self._deaf_until:
            return bytes(count_size) + bytes([NO_ANSWER])
        done, outcome, values = 0, OK, b""
        try:
            for request, value in transfers:
                values += self._transfer_one(request, value)
                done += 1
        except BusError:
            outcome = FAULT
        return done.to_bytes(count_size, "little") + bytes([outcome]) + values

    def _transfer_one(self, request: int, value: int | None) -> bytes:
        register = request & REGISTER
        if request & (MATCH_VALUE | MATCH_MASK):
            # A server waits so for a register to be ready, and here it always is.
            return b""
        if request & TO_ACCESS_PORT:
            result = self.port.access(register, value)
        elif value is None:
            result = self.port.read_port(register)
        else:
            self.port.write_port(register, value)
        return result.to_bytes(4, "little") if value is None else b""
