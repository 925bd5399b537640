"""Stands in for Python's hidapi under pyOCD. Its one device is the socket $PROBE_SOCKET."""

import os
import socket


def enumerate() -> list[dict[str, object]]:
    return [
        {
            "path": os.environ["PROBE_SOCKET"],
            "vendor_id": 0x1209,
            "product_id": 0x0001,
            "usage_page": 0xFF00,
            "manufacturer_string": "rgprof",
            "product_string": "Simulated CMSIS-DAP",
            "serial_number": "1",
        }
    ]


class device:
    def __init__(self, **_: object) -> None:
        self.usb: socket.socket

    def open_path(self, path: str) -> None:
        self.usb = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.usb.connect(path)

    def write(self, report: list[int]) -> None:
        """The first byte is the report's number."""
        self.usb.send(bytes(report[1:]))

    def read(self, size: int) -> bytes:
        return self.usb.recv(size)

    def close(self) -> None:
        self.usb.close()
