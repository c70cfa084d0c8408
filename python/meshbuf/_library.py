"""Loads the C library, and turns its statuses, names and memory into Python's."""

from __future__ import annotations

import ctypes as c
import enum
import functools
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._header import constants, structs
from ._header.functions import FUNCTIONS

AnyPath = str | os.PathLike[str]
Axis = Literal["x", "y", "z"]
Floats = NDArray[np.float32]
Struct = TypeVar("Struct", bound=c.Structure)

_FILE = {"win32": "meshbuf.dll", "darwin": "libmeshbuf.dylib"}.get(sys.platform, "libmeshbuf.so")
lib = c.CDLL(os.environ.get("MESHBUF_LIBRARY") or str(Path(__file__).with_name(_FILE)))
for _name, (_result, *_arguments) in FUNCTIONS.items():
    getattr(lib, _name).restype, getattr(lib, _name).argtypes = _result, _arguments


class Status(enum.IntEnum):
    """What kind of thing went wrong."""

    INVALID_ARGUMENT = constants.ERROR_INVALID_ARGUMENT
    NOT_FOUND = constants.ERROR_NOT_FOUND
    IO = constants.ERROR_IO
    UNKNOWN_FORMAT = constants.ERROR_UNKNOWN_FORMAT
    MALFORMED = constants.ERROR_MALFORMED
    UNSUPPORTED = constants.ERROR_UNSUPPORTED
    TOO_LARGE = constants.ERROR_TOO_LARGE
    OUT_OF_MEMORY = constants.ERROR_OUT_OF_MEMORY
    CANCELLED = constants.ERROR_CANCELLED
    NO_CONTEXT = constants.ERROR_NO_CONTEXT
    GL = constants.ERROR_GL
    INTERNAL = constants.ERROR_INTERNAL


class Error(Exception):
    """A failure. Its text names the file, the place and the cause."""

    def __init__(self, message: str, status: Status = Status.INVALID_ARGUMENT) -> None:
        super().__init__(message)
        self.status = status


class NotFoundError(Error, LookupError):
    """A file, an attribute or a named item does not exist."""


class WarningText(str):
    """The text of a warning. Its `kind`, such as "missing_texture", is for a program to test."""

    kind: str


def warning(kind: int, text: bytes) -> WarningText:
    made = WarningText(text.decode())
    made.kind = name_of("WARNING_", kind)
    return made


def warnings(
    owner: Handle, get_kind: Callable[..., int], get_text: Callable[..., bytes]
) -> tuple[WarningText, ...]:
    found: list[WarningText] = []
    while kind := get_kind(owner, len(found)):
        found.append(warning(kind, get_text(owner, len(found))))
    return tuple(found)


def check(status: int) -> None:
    if status != constants.OK:
        kind = NotFoundError if status == Status.NOT_FOUND else Error
        raise kind(lib.meshbufGetErrorMessage().decode(), Status(status))


class Handle:
    """Owns what a C function creates. Views of its memory hold this."""

    def __init__(
        self, free: Callable[[Any], None], create: Callable[..., int], *arguments: Any
    ) -> None:
        self._free, self._as_parameter_ = free, c.c_void_p()
        check(create(*arguments, c.byref(self._as_parameter_)))

    def close(self) -> None:
        pointer, self._as_parameter_ = self._as_parameter_, c.c_void_p()
        self._free(pointer)

    __del__ = close


class Owner:
    """An object with a handle, which a copy would share."""

    __slots__ = ("_handle",)
    _handle: Handle

    def __reduce__(self) -> str | tuple[Any, ...]:
        raise TypeError(f"a meshbuf.{type(self).__name__} cannot be copied or pickled")


@functools.singledispatch
def notebook_picture(item: object) -> bytes | None:
    """A PNG file of a model or a pose. `_picture` registers how to draw them."""
    return None


def handle(given: object, kind: type[Owner]) -> Handle:
    if not isinstance(given, kind):
        raise TypeError(f"expected a meshbuf.{kind.__name__}, not {type(given).__name__}")
    if not given._handle._as_parameter_:
        raise Error(f"this {kind.__name__} is closed")
    return given._handle


def unsigned(name: str, value: Any, bits: int = 32) -> int:
    """ctypes would let it wrap around."""
    if not (hasattr(value, "__float__") and 0 <= value < 2**bits and value == int(value)):
        raise Error(f"{name} is {value!r}; expected a whole number from 0 to 2**{bits} - 1")
    return int(value)


def find(items: Sequence[Any], wanted: object, what: str) -> int:
    """The index of an item that is given as itself, by index or by name."""
    if isinstance(wanted, int) and 0 <= wanted < len(items):
        return wanted
    # Two clips or morph targets may be equal in all that describes them.
    for index, item in enumerate(items):
        if item is wanted:
            return index
    names = [item.name for item in items]
    ways: list[Sequence[Any]] = [range(len(items)), names, items]
    for choices in ways:
        if wanted in choices:
            return choices.index(wanted)
    raise NotFoundError(f"there is no {what} {wanted!r}; the model has {names}", Status.NOT_FOUND)


def names(prefix: str) -> dict[str, int]:
    """The header's constants with a prefix, by the rest of their names in lower case."""
    found = vars(constants).items()
    return {key[len(prefix) :].lower(): value for key, value in found if key.startswith(prefix)}


def constant(prefix: str, name: str | None) -> int:
    if name is not None and name not in names(prefix):
        raise Error(f"{name!r} is none of {', '.join(names(prefix))}")
    return 0 if name is None else names(prefix)[name]


def name_of(prefix: str, value: int) -> str:
    return next(name for name, own in names(prefix).items() if own == value)


def options(kind: type[Struct], **fields: Any) -> Struct:
    for name, field_type, *_ in kind._fields_:
        if name in fields and field_type in (c.c_uint32, c.c_uint64):
            fields[name] = unsigned(name, fields[name], 8 * c.sizeof(field_type))
    made = kind(structSize=c.sizeof(kind), **fields)
    # ctypes copies an address out of a pointer, and would let the array behind it go.
    made.given_fields = fields
    return made


def c_path(path: str | os.PathLike[str]) -> bytes:
    if b"\0" in (encoded := os.fsencode(path)):
        raise Error(f"the path {path!r} has a NUL")
    return encoded


def name_pairs(pairs: Mapping[Any, str | None]) -> c.Array[structs.MeshbufNamePair]:
    def encoded(name: object) -> bytes | None:
        if "\0" in str(name):
            raise Error("a name has a NUL")
        return None if name is None else str(name).encode()

    pair = structs.MeshbufNamePair
    listed = [pair(encoded(theirs), encoded(ours or None)) for theirs, ours in pairs.items()]
    return (pair * len(listed))(*listed)


def view(owner: Handle, address: int | None, size: int, dtype: DTypeLike) -> NDArray[Any]:
    memory: Any = (c.c_char * size).from_address(address) if address else (c.c_char * 0)()
    memory.owner = owner
    return np.frombuffer(memoryview(memory).toreadonly(), dtype)


def column_major(matrices: ArrayLike) -> Floats:
    values = np.asarray(matrices, np.float32)
    if values.shape[-2:] != (4, 4):
        raise Error(f"expected 4 by 4 matrices, not the shape {values.shape}")
    return np.ascontiguousarray(values.swapaxes(-1, -2))


def float_pointer(values: Floats) -> Any:
    """It keeps the array alive, also inside a struct from `options`."""
    return values.ctypes.data_as(c.c_void_p)


# The types of components, in the order of their MESHBUF_TYPE_* numbers.
DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "f2", "f4", "f8"]
# The standard attributes, in the order of their ids.
ATTRIBUTES = "position texcoord normal tangent bitangent color joints weights texcoord1".split()


def component_type(dtype: np.dtype[Any], name: str, is_normalized: bool = False) -> int:
    code = f"{dtype.kind}{dtype.itemsize}"
    if code not in DTYPES or not dtype.isnative:
        raise Error(f"{name} has the type {dtype}; expected one of {', '.join(DTYPES)}")
    return DTYPES.index(code) + 1 + is_normalized * constants.TYPE_NORMALIZED


def is_normalized(name: str, dtype: np.dtype[Any]) -> bool:
    """Whether integers stand for 0 to 1, or -1 to 1: the custom for small ones of these names."""
    is_fraction = name in ATTRIBUTES and name not in ("position", "joints")
    return is_fraction and dtype.kind in "iu" and dtype.itemsize <= 2


def struct_array(items: Sequence[Struct]) -> Any:
    """A C array, or None for no items. The items must outlive it, for what they point at."""
    return (type(items[0]) * len(items))(*items) if items else None
