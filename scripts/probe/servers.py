"""Starts a real GDB server on the simulated probe. All of it listens on loopback only."""

import contextlib
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import recording_rig as rig

from .chip import Chip
from .cmsis_dap import Probe
from .emulator import Emulator

HIDAPI = Path(__file__).resolve().parent / "hidapi"
SERVERS = ["openocd", "pyocd"]


@dataclass
class Bench:
    image: Path
    port: int
    probe: Probe
    chip: Chip


def openocd(port: int, folder: Path) -> list[str]:
    library = folder / "hidapi.so"
    flags = ["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["gcc", *flags, HIDAPI / "hidapi.c", "-o", library], check=True)
    commands = [
        f"bindto {rig.LOOPBACK}; gdb_port {port}; telnet_port disabled; tcl_port disabled",
        "adapter driver cmsis-dap; cmsis_dap_backend hid; transport select swd; adapter speed 4000",
        "swd newdap chip cpu -enable; dap create chip.dap -chain-position chip.cpu",
        "target create chip.cpu cortex_m -dap chip.dap",
    ]
    return [f"LD_PRELOAD={library}", "openocd", "-c", "; ".join(commands)]


def pyocd(port: int, folder: Path) -> list[str]:
    return [
        *(f"PYTHONPATH={HIDAPI}", "PYTHONDONTWRITEBYTECODE=1", "PYOCD_USB_BACKEND=hidapiusb"),
        *("pyocd", "gdbserver", "--target", "cortex_m", "--persist", "--connect", "attach"),
        *("--probe", "cmsisdap:1", "--port", str(port), "--telnet-port", str(rig.free_port())),
        *("--project", str(folder)),
    ]


@contextlib.contextmanager
def bench(server: str, image: Path) -> Iterator[Bench]:
    """A Cortex-M4 with an FPU that runs `image`, behind the probe and `server`."""
    inner, port = rig.free_port(), rig.free_port()
    usb = image.parent / f"{port}.socket"
    command = {"openocd": openocd, "pyocd": pyocd}[server](port, image.parent)
    with rig.serving(rig.server_command("qemu", image, inner), inner):
        probe = Probe(Chip(Emulator(inner)))
        with probe.plugged_in(usb), rig.serving(["env", f"PROBE_SOCKET={usb}", *command], port):
            yield Bench(image, port, probe, probe.chip)
