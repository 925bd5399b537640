"""Runs inside GDB, which is connected to a target, and takes stacks in GDB's own way."""

import importlib
import json
import socket
import threading
import time
from collections.abc import Iterator

gdb = importlib.import_module("gdb")

RELAYED_FEATURES = ("features", "auxv", "libraries-svr4")


def run_briefly(seconds: float) -> None:
    timer = threading.Timer(seconds, gdb.post_event, [lambda: gdb.execute("interrupt")])

    def start(_: object) -> None:
        gdb.events.cont.disconnect(start)
        timer.start()

    gdb.events.cont.connect(start)
    gdb.execute("continue", to_string=True)


def stack() -> list[int | None]:
    """The program counters, innermost first, with None for an exception or a signal."""
    counters: list[int | None] = []
    frame = gdb.newest_frame()
    while frame is not None:
        if frame.type() == gdb.SIGTRAMP_FRAME:
            counters.append(None)
        elif frame.type() == gdb.NORMAL_FRAME:
            counters.append(frame.pc())
        frame = frame.older()
    # GDB takes the return address that a Cortex-M has after a reset for an exception's.
    return counters[:-1] if counters[-1] is None else counters


def loop(seconds: float) -> None:
    """Samples as fast as GDB can, and prints the stacks a second."""
    count, start = 0, time.monotonic()
    while time.monotonic() < start + seconds:
        run_briefly(0.0001)
        count += bool(stack())
    print("rate", count / (time.monotonic() - start))


def requests(client: socket.socket) -> Iterator[bytes]:
    stream = client.makefile("rb")
    while first := stream.read(1):
        if first == b"\x03":
            yield first
        elif first == b"$":
            body = b"".join(iter(lambda: stream.read(1) or b"#", b"#"))
            stream.read(2)
            yield body


def relay(port: int, output: str) -> None:
    """Serves one client. GDB makes each stop that it asks for, notes every thread's stack, and passes
    the client's reads on to the target. Both thus see the very same stops."""
    inferior = gdb.selected_inferior()
    offered = inferior.connection.send_packet("qSupported:multiprocess+;xmlRegisters=i386")
    features = [b"qXfer:%s:read+" % name.encode() for name in RELAYED_FEATURES]
    features = [b"PacketSize=800", b"QStartNoAckMode+", *(it for it in features if it in offered)]
    stacks = []
    # GDB makes up callers for the dynamic linker's entry point.
    run_briefly(1)
    with socket.create_server(("127.0.0.1", port)) as listener, listener.accept()[0] as client:
        for request in requests(client):
            if request in (b"c", b"vCont;c"):
                continue
            if request == b"\x03":
                run_briefly(0.003)
                for thread in inferior.threads():
                    thread.switch()
                    stacks.append(stack())
                process, thread, other = gdb.selected_thread().ptid
                reply = b"T02thread:p%x.%x;" % (process, thread or other)
            elif request.startswith(b"qSupported"):
                reply = b";".join(features)
            elif request == b"?":
                reply = b"S02"
            elif request.startswith((b"Q", b"D")):
                reply = b"OK"
            else:
                reply = inferior.connection.send_packet(request) or b""
            client.sendall(b"$%s#%02x" % (reply, sum(reply) % 256))
    with open(output, "w") as file:
        json.dump(stacks, file)
