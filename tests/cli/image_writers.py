"""Image files in layouts that Pillow cannot write, built from the formats' specifications."""

import struct

import numpy as np


def stored_for(upright, orientation):
    """The pixels that a file with this TIFF or EXIF orientation holds."""
    turned = upright.swapaxes(0, 1) if orientation >= 5 else upright
    rows = -1 if orientation in (3, 4, 6, 7) else 1
    columns = -1 if orientation in (2, 3, 7, 8) else 1
    return np.ascontiguousarray(turned[::rows, ::columns])


def pack_rows(samples, bits, order):
    """Bytes for [rows, samples], each row starting on a byte."""
    if bits == 8 * samples.itemsize:
        return samples.astype(samples.dtype.newbyteorder(order)).tobytes()
    digits = samples[..., None] >> np.arange(bits - 1, -1, -1) & 1
    return np.packbits(digits.reshape(len(samples), -1), axis=1).tobytes()


def tiff(samples, photometric, bits=None, planar=False, tiled=False, order="<", tags=None):
    """An uncompressed TIFF of [height, width, channels]. `tags` maps numbers to lists of shorts."""
    height, width, channels = samples.shape
    bits = bits or 8 * samples.itemsize
    rows, columns = (16, 16) if tiled else (5, width)
    if tiled:
        samples = np.pad(samples, [(0, -height % 16), (0, -width % 16), (0, 0)])
    blocks = [
        plane[y : y + rows, x : x + columns]
        for plane in (np.split(samples, channels, 2) if planar else [samples])
        for y in range(0, height, rows)
        for x in range(0, width, columns)
    ]
    blocks = [pack_rows(block.reshape(len(block), -1), bits, order) for block in blocks]
    sizes = [len(block) for block in blocks]
    offsets = [8 + sum(sizes[:i]) for i in range(len(blocks))]
    fields = {256: [width], 257: [height], 258: [bits] * channels, 259: [1], 262: [photometric]}
    fields |= {277: [channels], 284: [1 + planar]}
    fields |= {339: ["_uif".index(samples.dtype.kind)] * channels, **(tags or {})}
    if tiled:
        fields |= {322: [columns], 323: [rows], 324: offsets, 325: sizes}
    else:
        fields |= {278: [rows], 273: offsets, 279: sizes}

    body, entries = b"".join(blocks), b""
    for tag, values in sorted(fields.items()):
        value = struct.pack(f"{order}{len(values)}H", *values)
        if len(value) > 4:
            body, value = body + value, struct.pack(order + "I", 8 + len(body))
        entries += struct.pack(order + "HHI4s", tag, 3, len(values), value)
    header = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8 + len(body))
    return header + body + struct.pack(order + "H", len(fields)) + entries + bytes(4)


def bmp(shape, bits, compression, pixels, masks=None, palette=b""):
    """A bottom-up BMP; with `masks`, one with the version 4 header."""
    height, width = shape
    rest = struct.pack("<4I52x", *masks) if masks else b""
    info = struct.pack("<IiiHHI20x", 40 + len(rest), width, height, 1, bits, compression) + rest
    start = 14 + len(info) + len(palette)
    return struct.pack("<2sI4xI", b"BM", start + len(pixels), start) + info + palette + pixels


def bit_field_bmp(samples, widths):
    """Red, green, blue and perhaps alpha, in fields of these widths from the lowest bit up."""
    shifts = np.cumsum([0, *widths[:-1]])
    masks = [(2**width - 1) << int(shift) for width, shift in zip(widths, shifts, strict=True)]
    bits = 16 if sum(widths) <= 16 else 32
    pixels = (samples.astype(np.int64) << shifts).sum(2)[::-1].astype(f"<u{bits // 8}")
    return bmp(samples.shape[:2], bits, 3, pixels.tobytes(), (masks + [0])[:4])


def run_length_bmp(indices, bits, palette):
    """Each row as four literal pixels and then runs of one."""
    pixels = b""
    for row in indices[::-1]:
        pixels += b"\0\4" + pack_rows(row[None, :4], bits, "<")
        pixels += b"".join(bytes([1, index << (8 - bits)]) for index in row[4:]) + b"\0\0"
    table = np.pad(palette[:, ::-1], [(0, 2**bits - len(palette)), (0, 1)]).tobytes()
    return bmp(indices.shape, bits, 1 if bits == 8 else 2, pixels + b"\0\1", palette=table)
