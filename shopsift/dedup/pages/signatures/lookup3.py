"""Bob Jenkins's lookup3 hash of 2006, in its form `hashlittle2`."""

import struct

_MASK = 0xFFFFFFFF
_MIX_ROTATIONS, _FINAL_ROTATIONS = (4, 6, 8, 16, 19, 4), (14, 11, 25, 16, 4, 14, 24)


def lookup3(data: bytes, seed: int = 0, second_seed: int = 0) -> int:
    """Return 64 bits. The low half is the primary hash, which is all that `hashlittle` gives."""
    a = b = (0xDEADBEEF + len(data) + seed) & _MASK
    c = (a + second_seed) & _MASK
    if not data:
        return b << 32 | c
    *blocks, last = struct.iter_unpack("<3I", data + bytes(-len(data) % 12))
    for x, y, z in blocks:
        a, b, c = (a + x) & _MASK, (b + y) & _MASK, (c + z) & _MASK
        for shift in _MIX_ROTATIONS:
            # Each step is the one before, with the three words' roles moved on by one.
            a, b, c = b, (c + b) & _MASK, ((a - c) ^ (c << shift | c >> 32 - shift)) & _MASK
    a, b, c = (a + last[0]) & _MASK, (b + last[1]) & _MASK, (c + last[2]) & _MASK
    for shift in _FINAL_ROTATIONS:
        a, b, c = b, ((c ^ b) - (b << shift | b >> 32 - shift)) & _MASK, a
    return int(a << 32 | b)
