"""KTX, KTX2, DDS and PVR files around blocks of noise."""

import struct

import numpy as np

from .api import NULL, ffi, lib

# GL's enum, Vulkan's, DXGI's and PVR's, then a block's width, height and bytes.
FORMATS = {
    "bc1": (0x83F1, 133, 71, 7, 4, 4, 8),
    "bc1rgb": (0x83F0, 131, None, None, 4, 4, 8),
    "bc2": (0x83F2, 135, 74, 9, 4, 4, 16),
    "bc3": (0x83F3, 137, 77, 11, 4, 4, 16),
    "bc4": (0x8DBB, 139, 80, 12, 4, 4, 8),
    "bc5": (0x8DBD, 141, 83, 13, 4, 4, 16),
    "bc6h": (0x8E8F, 143, 95, 14, 4, 4, 16),
    "bc6h_signed": (0x8E8E, 144, 96, None, 4, 4, 16),
    "bc7": (0x8E8C, 145, 98, 15, 4, 4, 16),
    "etc1": (0x8D64, None, None, 6, 4, 4, 8),
    "etc2": (0x9274, 147, None, 22, 4, 4, 8),
    "etc2a1": (0x9276, 149, None, 24, 4, 4, 8),
    "etc2a": (0x9278, 151, None, 23, 4, 4, 16),
    "eac_r": (0x9270, 153, None, 25, 4, 4, 8),
    "eac_rg": (0x9272, 155, None, 26, 4, 4, 16),
    "pvrtc2": (0x8C03, 1000054000, None, 1, 8, 4, 8),
    "pvrtc4": (0x8C02, 1000054001, None, 3, 4, 4, 8),
    "astc6x5": (0x93B3, 163, 146, 30, 6, 5, 16),
}


def noise(name, width, height, count=None):
    """Every level, or `count` of them."""
    *_, across, down, size = FORMATS[name]
    least, levels, random = 1 + name.startswith("pvrtc"), [], np.random.default_rng(1)
    for level in range(count or max(width, height).bit_length()):
        sides = [
            -(-max(it >> level, 1) // block) for it, block in [(width, across), (height, down)]
        ]
        blocks = random.integers(0, 256, (max(sides[0], least) * max(sides[1], least), size), "u1")
        if name == "etc1":
            blocks[:, 3] &= 0xFD  # Differences that overflow are ETC2's other modes.
        levels.append(blocks.tobytes())
    return levels


def note(key, value, order="<"):
    body = key + b"\0" + value + b"\0"
    return struct.pack(order + "I", len(body)) + body + bytes(-len(body) % 4)


def ktx(name, width, height, levels, upwards=False, order="<"):
    notes = note(b"KTXorientation", b"S=r,T=u" if upwards else b"S=r,T=d", order)
    plain = [0x1401, 1, 0x1907, 0x8051] if name == "rgb" else [0, 1, 0, FORMATS[name][0]]
    fields = [0x04030201, *plain, 0x1908, width, height, 0, 0, 1, len(levels), len(notes)]
    body = b"".join(struct.pack(order + "I", len(level)) + level for level in levels)
    return b"\xabKTX 11\xbb\r\n\x1a\n" + struct.pack(order + "13I", *fields) + notes + body


def zstandard(data):
    """One frame of one raw block."""
    block = (len(data) << 3 | 1).to_bytes(3, "little")
    return b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(data)) + block + data


def ktx2(name, width, height, levels, upwards=False, packed=False):
    notes = note(b"KTXorientation", b"ru" if upwards else b"rd")
    description = struct.pack("<IIHH16x", 28, 0, 2, 24)
    start = 80 + 24 * len(levels)
    stored = [zstandard(level) if packed else level for level in levels]
    at, index = start + len(description) + len(notes) + sum(map(len, stored)), b""
    for level, body in zip(levels, stored, strict=True):
        at -= len(body)
        index += struct.pack("<3Q", at, len(body), len(level))
    fields = [FORMATS[name][1], 1, width, height, 0, 0, 1, len(levels), 2 * packed]
    places = [start, len(description), start + len(description), len(notes), 0, 0]
    head = b"\xabKTX 20\xbb\r\n\x1a\n" + struct.pack("<13I2Q", *fields, *places)
    return head + index + description + notes + b"".join(reversed(stored))


def dds(name, width, height, levels):
    fields = [124, 0x2100F, height, width, 0, 0, len(levels), 32, 4, b"DX10", FORMATS[name][2], 3]
    return b"DDS " + struct.pack("<7I44x2I4s40x2I4xI4x", *fields, 1) + b"".join(levels)


def pvr(name, width, height, levels, upwards=False, channel_type=0):
    notes = b"PVR\3" + struct.pack("<2I3B", 3, 3, 0, upwards, 0)
    fields = [0, FORMATS[name][3], 0, channel_type, height, width, 1, 1, 1, len(levels), len(notes)]
    return b"PVR\3" + struct.pack("<IQ9I", *fields) + notes + b"".join(levels)


WRITERS = {"ktx": ktx, "ktx2": ktx2, "dds": dds, "pvr": pvr}


def levels_of(model):
    found, size = [], ffi.new("size_t *")
    while start := lib.meshbufGetImageLevel(model.handle, 0, len(found), size):
        found.append(ffi.buffer(start, size[0])[:])
    assert size[0] == 0 and lib.meshbufGetImageLevel(model.handle, 1, 0, NULL) == NULL
    return found
