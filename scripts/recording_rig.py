"""What the checks and the benchmark of --record share: servers, GDB, and reading a recording."""

import contextlib
import gzip
import socket
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
LOOPBACK = "127.0.0.1"

BOARDS = {
    "cortex-m": "qemu-system-arm -M mps2-an386",
    "cortex-m-exidx": "qemu-system-arm -M mps2-an386",
    # The board with a Cortex-M3 runs the code of a Cortex-M0.
    "cortex-m0": "qemu-system-arm -M mps2-an385",
    "cortex-m4f": "qemu-system-arm -M mps2-an386",
    "freertos": "qemu-system-arm -M mps2-an386",
    "nuttx": "qemu-system-arm -M mps2-an386",
    "threadx": "qemu-system-arm -M mps2-an386",
    "zephyr": "qemu-system-arm -M mps2-an386",
    "aarch64": "qemu-system-aarch64 -M virt -cpu max,pauth-impdef=on -nic none",
    "rv32": "qemu-system-riscv32 -M virt -bios none",
}


def build(platform: str, folder: Path, program: str = "shares", *flags: str) -> Path:
    """One of the programs that know their own shares, states or tasks."""
    recipe = PROJECT / "testdata/recorded" / program / "build"
    subprocess.run([recipe, platform, folder, *flags], check=True)
    return folder / platform


def require(holds: bool, message: str) -> None:
    print(f"  {'ok    ' if holds else 'FAILED'} {message}", flush=True)
    if not holds:
        raise SystemExit(1)


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as trial:
        return int(trial.getsockname()[1])


def wait_for_listener(port: int, process: subprocess.Popen[bytes]) -> None:
    """Without connecting, since most servers serve only their first client."""
    deadline = time.monotonic() + 60
    while f"0100007F:{port:04X} 00000000:0000 0A" not in Path("/proc/net/tcp").read_text():
        if process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"{process.args!r} did not listen")
        time.sleep(0.02)


def children(process: int) -> list[int]:
    found = subprocess.run(["pgrep", "-P", str(process)], capture_output=True, check=False)
    return [int(word) for word in found.stdout.split()]


@contextlib.contextmanager
def serving(command: list[str], port: int) -> Iterator[list[int]]:
    """Runs a server, and gives the processes that it has started. All end with the block."""
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as process:
        started: list[int] = []
        try:
            wait_for_listener(port, process)
            # lldb-server and gdbserver differ in which they do first.
            time.sleep(0.2)
            started = children(process.pid)
            yield started
        finally:
            for child in {*started, *children(process.pid)}:
                subprocess.run(["kill", "-KILL", str(child)], stderr=quiet, check=False)
            process.kill()


def server_command(server: str, image: Path, port: int) -> list[str]:
    address = f"{LOOPBACK}:{port}"
    if server == "gdbserver":
        # gdbserver ignores the host in its address, so it talks through a pipe to one that does not.
        listen = f"TCP-LISTEN:{port},bind={LOOPBACK},nodelay"
        return ["socat", listen, f"EXEC:gdbserver --no-startup-with-shell - {image},nofork"]
    if server == "lldb-server":
        return ["lldb-server", "gdbserver", address, "--", str(image)]
    quiet = ["-display", "none", "-monitor", "none", "-serial", "none"]
    return [*BOARDS[image.name].split(), *quiet, "-kernel", str(image), "-gdb", f"tcp:{address}"]


def gdb_command(image: Path, port: int, *commands: str) -> list[str]:
    settings = [
        "set sysroot /",
        "set backtrace past-main on",
        "set backtrace past-entry on",
        "handle SIGUSR1 nostop noprint pass",
        f"target remote {LOOPBACK}:{port}",
        f"source {PROJECT / 'scripts/gdb_stacks.py'}",
    ]
    flags = [word for command in (*settings, *commands) for word in ("-ex", command)]
    return [
        "gdb-multiarch",
        "-nx",
        "-batch",
        "-iex",
        "set debuginfod enabled off",
        *flags,
        str(image),
    ]


def record_command(rgprof: str, image: Path, port: int, seconds: float, hertz: float) -> list[str]:
    return [
        *(rgprof, str(image), "--record", f"{LOOPBACK}:{port}"),
        *("--duration", str(seconds), "--frequency", str(hertz), "--save", f"{image}.pb.gz"),
    ]


@dataclass
class Sample:
    frames: list[tuple[str, int]]
    """Each function with its address, innermost first."""
    count: int
    seconds: float
    thread: str


def worth(samples: list[Sample]) -> float:
    """On a busy host some samples weigh far more than others, and together they are worth fewer."""
    return sum(it.seconds for it in samples) ** 2 / sum(it.seconds**2 for it in samples)


def varints(data: bytes, at: int = 0) -> Iterator[tuple[int, int]]:
    """Each number from `at` on, with where it ends."""
    value = shift = 0
    for end in range(at, len(data)):
        value |= (data[end] & 0x7F) << shift
        shift += 7
        if data[end] < 0x80:
            yield value, end + 1
            value = shift = 0


class Message:
    """A protocol buffer, by the numbers of its fields."""

    def __init__(self, data: bytes) -> None:
        self.parts: dict[int, list[bytes]] = defaultdict(list)
        at = 0
        while at < len(data):
            key, at = next(varints(data, at))
            value, end = next(varints(data, at))
            if key & 7 == 2:
                at, end = end, end + value
            self.parts[key >> 3].append(data[at:end])
            at = end

    def numbers(self, field: int) -> list[int]:
        return [value for part in self.parts[field] for value, _ in varints(part)]

    def number(self, field: int) -> int:
        return sum(self.numbers(field))

    def messages(self, field: int) -> list["Message"]:
        return [Message(part) for part in self.parts[field]]


def profile_of(image: Path) -> Message:
    """Its fields are those of pprof's profile.proto."""
    return Message(gzip.decompress(Path(f"{image}.pb.gz").read_bytes()))


def read_recording(image: Path) -> tuple[list[Sample], list[str]]:
    """The samples and the comments."""
    profile = profile_of(image)
    strings = [part.decode() for part in profile.parts[6]]
    names = {it.number(1): strings[it.number(2)] for it in profile.messages(5)}
    locations = {
        it.number(1): (
            names[lines[-1].number(1)] if (lines := it.messages(4)) else "",
            it.number(3),
        )
        for it in profile.messages(4)
    }
    samples = []
    for sample in profile.messages(2):
        count, nanoseconds = sample.numbers(2)
        labels = {strings[it.number(1)]: strings[it.number(2)] for it in sample.messages(3)}
        frames = [locations[location] for location in sample.numbers(1)]
        samples.append(Sample(frames, count, nanoseconds / 1e9, labels["thread"]))
    return samples, [strings[number] for number in profile.numbers(13)]
