"""The npz container, read in place. `numpy.load` would copy every array, and trusts the sizes it is given."""

import io
import math
import struct
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.arrays import Array
from atlas_cli.core.timing.problem.schema import Header

MOST_INFLATED_BYTES = 4 << 30  # over all compressed arrays; stored ones are used in place and have no limit

_ALIGNMENT = 64  # an npy header is padded to this too, so aligning the member aligns its data
_LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and of the extra field
_PADDING_FIELD = struct.Struct("<HH")
_PADDING_ID = 0x4154  # readers skip an extra field whose id they do not know
_ZIP64_FIELD_BYTES = 20
_MOST_HEADER_BYTES = 1 << 14
_CHUNK = 1 << 22
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, tokenize.TokenError, EOFError, OSError)
_MISREADING = (ValueError, TypeError, OverflowError, SyntaxError, RuntimeError)


class MappedArrays(Mapping[str, Array]):
    """The arrays of an npz file, read-only. Each is checksummed when it is first asked for."""

    def __init__(self, content: Array, label: str) -> None:
        self._content = content.data
        self._label = label
        self._arrays: dict[str, Array] = {}
        self._inflated = 0
        with self._refusing("not an npz file, or cut short"):
            self._archive = zipfile.ZipFile(_Seekable(self._content))
        members = self._archive.infolist()
        self._members = {m.filename.removesuffix(".npy"): m for m in members if m.filename.endswith(".npy")}

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def header(self, name: str) -> Header:
        return self._describe(name)[0]

    def __getitem__(self, name: str) -> Array:
        if name not in self._arrays:
            header, fortran, offset = self._describe(name)
            with self._refusing(f"the array {name} is damaged"):
                flat = np.frombuffer(self._bytes_of(self._members[name])[offset:], header.dtype)
                array = np.require(flat, requirements="A").reshape(
                    header.shape, order="F" if fortran else "C"
                )
            array.flags.writeable = False
            self._arrays[name] = array
        return self._arrays[name]

    def _describe(self, name: str) -> tuple[Header, bool, int]:
        """The header, whether the data is in Fortran order, and where in the member it begins."""
        member = self._members[name]
        with self._refusing(f"the array {name} is damaged"):
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("numpy does not write its kind of compression")
            with self._archive.open(member) as stream:
                head = io.BytesIO(stream.read(_MOST_HEADER_BYTES))
            first_version = npy.read_magic(head) == (1, 0)
            read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
            shape, fortran, dtype = read_header(head)
            if dtype.hasobject:
                raise ValueError("it is pickled")
            if (
                min(shape, default=0) < 0
                or head.tell() + math.prod(shape) * dtype.itemsize != member.file_size
            ):
                raise ValueError("its size does not match its shape")
        return Header(dtype, shape), fortran, head.tell()

    def _bytes_of(self, member: zipfile.ZipInfo) -> memoryview:
        if member.compress_type == zipfile.ZIP_DEFLATED:
            return self._inflate(member)
        lengths = _LOCAL_HEADER.unpack_from(self._content, member.header_offset)
        begin = member.header_offset + _LOCAL_HEADER.size + sum(lengths)
        content = self._content[begin : begin + member.file_size]
        if zlib.crc32(content) != member.CRC:
            raise ValueError("its checksum is wrong")
        return content

    def _inflate(self, member: zipfile.ZipInfo) -> memoryview:
        self._inflated += member.file_size
        if self._inflated > MOST_INFLATED_BYTES:
            message = f"{self._label}: its compressed arrays hold more than {MOST_INFLATED_BYTES:,} bytes"
            raise AtlasError(codes.OVERSIZED, message, "save it uncompressed, with numpy.savez")
        content = bytearray()
        with self._archive.open(member) as stream:
            while chunk := stream.read(_CHUNK):
                content += chunk
        return memoryview(content)

    @contextmanager
    def _refusing(self, what: str) -> Iterator[None]:
        try:
            yield
        except _DAMAGE + _MISREADING as failure:
            raise corrupt(self._label, f"{what} ({failure})") from failure


def corrupt(label: str, cause: str) -> AtlasError:
    hint = "write it again, with `atlas timing import` or the program that made it"
    return AtlasError(codes.CORRUPT_FILE, f"{label}: {cause}", hint)


class _Seekable(io.RawIOBase):
    """Bytes in memory as the file object that zipfile needs. `io.BytesIO` would copy them."""

    def __init__(self, content: memoryview) -> None:
        self._content, self._place = content, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        place = offset + (0, self._place, len(self._content))[whence]
        if not 0 <= place <= len(self._content):
            raise OSError("an offset lies outside the file")
        self._place = place
        return place

    def read(self, size: int = -1) -> bytes:
        piece = self._content[self._place : None if size < 0 else self._place + size].tobytes()
        self._place += len(piece)
        return piece


def write_arrays(stream: BinaryIO, arrays: Mapping[str, ArrayLike]) -> None:
    """Like `numpy.savez`, but each array is aligned for use in place, and equal arrays give equal bytes."""
    with zipfile.ZipFile(stream, "w") as archive:
        assert archive.fp
        for name, values in arrays.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            fixed = _LOCAL_HEADER.size + len(member.filename) + _PADDING_FIELD.size + _ZIP64_FIELD_BYTES
            padding = -(archive.fp.tell() + fixed) % _ALIGNMENT
            member.extra = _PADDING_FIELD.pack(_PADDING_ID, padding) + bytes(padding)
            with archive.open(member, "w", force_zip64=True) as content:
                _write_array(content, np.asarray(values, order="C"))


def _write_array(stream: IO[bytes], array: Array) -> None:
    assert not array.dtype.hasobject
    npy.write_array_header_1_0(stream, npy.header_data_from_array_1_0(array))
    stream.write(array.reshape(-1).view(np.uint8).data)
