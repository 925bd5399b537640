"""One run of --record on the simulated probe."""

import json
import subprocess
import time
from typing import Any

import recording_rig as rig
from recording_rig import require

from .servers import Bench


class Recorded:
    """Its status and messages, and what the chip went through. It must leave that running."""

    def __init__(self, rgprof: str, at: Bench, seconds: float, *flags: str) -> None:
        self.image = at.image
        self.command = [rgprof, str(at.image)]
        self.file = f"{at.image}.pb.gz"
        target = ["--record", f"{rig.LOOPBACK}:{at.port}", "--duration", str(seconds)]
        at.chip.take_experience()
        done = subprocess.run(
            [*self.command, *target, "--save", self.file, *flags],
            capture_output=True,
            text=True,
            check=False,
            timeout=60,
        )
        self.status, self.messages = done.returncode, done.stderr
        # pyOCD resumes a moment after it has been left.
        deadline = time.monotonic() + 2
        while at.chip.is_halted and time.monotonic() < deadline:
            time.sleep(0.01)
        self.chip = at.chip.take_experience()
        if at.chip.is_halted or self.chip.writes:
            raise RuntimeError(f"the chip is left halted, or was written to: {self.chip}")

    def export(self, *flags: str) -> Any:
        if self.status != 0:
            require(False, self.messages)
        command = [*self.command, self.file, "--export", "json", "--quiet", *flags]
        return json.loads(subprocess.check_output(command))

    def length(self) -> float:
        return rig.profile_of(self.image).number(10) / 1e9
