"""The machine in QEMU, through its GDB stub."""

import re
import socket
import struct

GENERAL_REGISTERS = 16


class BusError(Exception):
    """Nothing answers at this address."""


class Emulator:
    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.unread = b""
        self.is_running = False
        self._send("qAttached")
        # Connecting stops the machine, which QEMU may say first.
        while self._receive() != "1":
            pass
        self.resume()

    def resume(self) -> None:
        if not self.is_running:
            self._send("c")
            self.is_running = True

    def stop(self) -> None:
        if self.is_running:
            self.socket.sendall(b"\x03")
            self._receive()
            self.is_running = False

    def registers(self) -> list[int]:
        """r0 to r15, and xPSR."""
        values = bytes.fromhex(self._ask("g"))
        return list(struct.unpack("<17I", values[: 4 * GENERAL_REGISTERS] + values[-4:]))

    def read(self, address: int, length: int) -> bytes:
        digits = self._ask(f"m{address:x},{length:x}")
        if len(digits) != 2 * length:
            raise BusError
        return bytes.fromhex(digits)

    def _ask(self, request: str) -> str:
        self.stop()
        self._send(request)
        return self._receive()

    def _send(self, request: str) -> None:
        self.socket.sendall(f"${request}#{sum(request.encode()) % 256:02x}".encode())

    def _receive(self) -> str:
        while not (packet := re.search(rb"\$(.*?)#..", self.unread, re.DOTALL)):
            more = self.socket.recv(1 << 16)
            if not more:
                raise ConnectionError("QEMU has ended")
            self.unread += more
        self.unread = self.unread[packet.end() :]
        self.socket.sendall(b"+")
        return packet[1].decode()
