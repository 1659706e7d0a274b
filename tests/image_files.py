"""Writes small image files, so that a test knows their pixels and needs no encoder."""

import struct
import zlib

import numpy as np

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6


def png(samples, colour_type, bits=8, size=None, **chunks):
    """`samples` are [height, width, channels]. `size` is a false one for the header."""
    height, width = size or samples.shape[:2]
    rows = samples.reshape(len(samples), -1, 1) >> np.arange(bits)[::-1] & 1
    data = b"".join(b"\0" + np.packbits(row).tobytes() for row in rows)
    header = struct.pack(">IIBB3x", width, height, bits, colour_type)
    file = b"\x89PNG\r\n\x1a\n"
    for name, body in {"IHDR": header, **chunks, "IDAT": zlib.compress(data), "IEND": b""}.items():
        chunk = name.encode() + body
        file += struct.pack(">I", len(body)) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return file


def gif_frame(indices, top=0, left=0, transparent=None, interlaced=False, size=None):
    """Each index is a code of one byte, after one that keeps the dictionary empty."""
    height, width = size or indices.shape
    if interlaced:
        indices = np.concatenate([indices[::8], indices[4::8], indices[2::4], indices[1::2]])
    control = struct.pack("<3sBHBx", b"!\xf9\4", transparent is not None, 0, transparent or 0)
    header = struct.pack("<c4HBB", b",", left, top, width, height, 0x40 * interlaced, 7)
    codes = b"".join(bytes([2, 128, index]) for index in indices.flat)
    return control + header + codes + b"\1\x81\0"


def gif(palette, *frames):
    """The palette has eight colours."""
    return (
        b"GIF89a" + struct.pack("<HHB2x", 1, 1, 0x82) + palette.tobytes() + b"".join(frames) + b";"
    )


def jpeg(blocks, size=None, progressive=False):
    """A grey image of flat 8x8 blocks, which have the levels `blocks`."""

    def segment(marker, body):
        return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body

    bits = ""
    for step in np.diff(blocks.ravel(), prepend=128).tolist():
        length = abs(step).bit_length()
        value = f"{step + (step < 0) * ((1 << length) - 1):0{length}b}"[:length]
        bits += f"{length:04b}{value}" + "0" * (not progressive)
    height, width = size or 8 * np.array(blocks.shape)
    return b"".join([
        b"\xff\xd8",
        segment(0xDB, b"\0" + b"\x08" * 64),
        segment(0xC0 + 2 * progressive, struct.pack(">BHH4B", 8, height, width, 1, 1, 0x11, 0)),
        segment(0xC4, bytes([0, 0, 0, 0, 9, *[0] * 12, *range(9)])),
        segment(0xC4, bytes([0x10, 1, *[0] * 16])),
        segment(0xDA, bytes([1, 1, 0, 0, 63 * (not progressive), 0])),
        np.packbits(np.uint8(list(bits))).tobytes().replace(b"\xff", b"\xff\0"),
        b"\xff\xd9",
    ])  # fmt: skip
