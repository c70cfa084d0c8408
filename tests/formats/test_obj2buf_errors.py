"""Buffers that are cut, inconsistent or not described."""

import struct

import numpy as np
import pytest
from support.api import MB, Failure, data, parse, refused
from support.samples import obj2buf, triangle_buffer

FILE = triangle_buffer()


def patched(offset, format, value):
    file = bytearray(FILE)
    struct.pack_into(format, file, offset, value)
    return file


@pytest.mark.parametrize(
    "file, message",
    [
        (b"", "the file is empty"),
        (FILE[:20], "byte 20: the file is cut"),
        (FILE[:-1], "it has 99 bytes, and its header calls for 100"),
        (patched(6, "<I", 60), "byte 6: the vertex offset is 60"),
        (patched(14, "<I", 90), "byte 14: the index offset is 90"),
        (patched(22, "<I", 2), "byte 18: 6 bytes are not 2 indices"),
        (patched(22, "<I", 0), "6 bytes are not 0 indices"),
        (patched(26, "<f", np.nan), "scale .* not finite"),
        (patched(51, "B", 1), "the position has 3 components"),
        (patched(51, "B", 9), "byte 51: unknown pack value 9"),
        (patched(52, "B", 0), "the stride is 0"),
        (patched(52, "B", 16), "36 bytes of vertices are not a multiple of the stride, 16"),
        (patched(54, "B", 7), "byte 54: unknown attribute id 7"),
        (patched(56, "B", 9), "byte 56: unknown attribute type 9"),
        (patched(57, "B", 4), "the position takes bytes 4 to 16 of a 12-byte vertex"),
        (patched(70, "<f", np.inf), "byte 70: the position of vertex 1 is not finite"),
        (triangle_buffer([0, 3, 2]), "byte 96: index 3 is out of range; there are 3 vertices"),
        (triangle_buffer([0, 1, 2, 0]), "4 corners are not whole triangles"),
        (b"0xA7, 0xBD,\n0x4", 'bad.bin:2: expected a byte such as 0x1F, found "0x4"'),
        (b"\x28\xb5\x2f\xfd\x20\x64\x01", "Zstandard data is cut or damaged"),
    ],
)
def test_the_error_names_file_place_and_cause(file, message):
    refused(
        MB.ERROR_MALFORMED,
        "^(?=bad.bin:).*" + message.removeprefix("bad.bin"),
        parse,
        file,
        name="bad.bin",
    )


def test_every_cut_is_refused_and_no_changed_byte_gives_bad_data():
    for length in range(len(FILE)):
        with pytest.raises(Failure):
            parse(FILE[:length])
    loaded = 0
    for offset in range(len(FILE)):
        for value in (0, 1, 3, 0x7F, 0xFF):
            try:
                model = parse(patched(offset, "B", value))
            except Failure as failure:
                assert failure.status != MB.ERROR_INTERNAL, failure
            else:
                assert np.isfinite(model.corners(model.meta(MB.META_ATTR_OFFSET, 1))).all()
                loaded += 1
    assert loaded > 100


def test_every_cut_of_compressed_data_is_refused():
    file = data("obj2buf/out/zstd.bin.zst").read_bytes()
    for length in range(4, len(file)):
        refused(MB.ERROR_MALFORMED, "Zstandard", parse, file[:length])


def test_a_headerless_buffer_says_what_it_needs():
    body = FILE[58:]
    refused(MB.ERROR_UNKNOWN_FORMAT, "needs its shortcode", parse, body)
    refused(MB.ERROR_INVALID_ARGUMENT, "vertex or index count", parse, body, shortcode=0x8000C000)
    refused(MB.ERROR_MALFORMED, "do not fit", parse, body, shortcode=0x8000C000, vertexCount=9)
    refused(MB.ERROR_INVALID_ARGUMENT, "float indices", parse, body, shortcode=0xC000C000)
    assert parse(body, shortcode=0x8000C000, vertexCount=3).area() == 0.5


def test_headerless_data_may_start_like_a_header():
    body = b"\xa7\xbd\x00\x00" + FILE[62:94]
    assert parse(body, shortcode=0x0000C000).area() == pytest.approx(0.5)


@pytest.mark.parametrize("indices", [range(21), ()])
def test_old_files_without_their_declared_bitangent_are_refused(indices):
    # 15 vertices of 16 bytes are also 12 of the declared 20, so only the data gives it away.
    vertex = np.array([1, 2, 3], "f4").tobytes() + bytes([0, 0, 127, 0])
    entries = [(0, 3, 8, 0), (2, 4, 0x81, 12), (4, 2, 0x81, 16)]
    file = obj2buf(0x8110C048, entries, 20, vertex * (21 if indices else 15), indices, packs=(3, 0))
    refused(MB.ERROR_MALFORMED, "lack the bitangent", parse, file)


def test_trailing_bytes_load_with_a_warning():
    assert parse(FILE + b"\0\0").warnings == [
        "(memory): byte 100: 2 bytes after the data are ignored"
    ]
