"""Drop what a perf.data says of the machine that it was recorded on: scrub.py FILE..."""

import struct
import sys
from pathlib import Path

BUILD_IDS, MACHINE, EVENT_NAMES, COMPRESSION = 2, 6, 12, 27
FEATURES_AT = 72

for path in map(Path, sys.argv[1:]):
    data = path.read_bytes()
    table = sum(struct.unpack_from("<QQ", data, 40))
    bits = int.from_bytes(data[FEATURES_AT : FEATURES_AT + 32], "little")
    kept = {}
    for index, feature in enumerate(bit for bit in range(256) if bits >> bit & 1):
        start, size = struct.unpack_from("<QQ", data, table + 16 * index)
        if feature in (BUILD_IDS, MACHINE, EVENT_NAMES, COMPRESSION):
            kept[feature] = data[start : start + size]
    new = bytearray(data[:table])
    new[FEATURES_AT : FEATURES_AT + 32] = sum(1 << bit for bit in kept).to_bytes(32, "little")
    start = table + 16 * len(kept)
    for section in kept.values():
        new += struct.pack("<QQ", start, len(section))
        start += len(section)
    path.write_bytes(new + b"".join(kept.values()))
