"""The npz container. `numpy.load` would copy every array twice, and trusts the sizes it is given."""

import io
import math
import struct
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from io import BufferedIOBase
from typing import IO, BinaryIO, NamedTuple

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.arrays import Array, aligned_zeros
from atlas_cli.core.timing.problem.schema import Header

MOST_INFLATED_BYTES = 4 << 30  # over all compressed arrays; stored ones have no limit

_ALIGNMENT = 64  # an npy header is padded to this too, so aligning the member aligns its data
_LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and of the extra field
_PADDING_FIELD = struct.Struct("<HH")
_PADDING_ID = 0x4154  # readers skip an extra field whose id they do not know
_ZIP64_FIELD_BYTES = 20
_MOST_HEADER_BYTES = 1 << 14
_THREADS = 4
_FOREIGN = "not an npz file, or cut short"
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, tokenize.TokenError, EOFError, OSError)
_MISREADING = (ValueError, TypeError, OverflowError, SyntaxError, RuntimeError)


Opener = Callable[[], AbstractContextManager[BufferedIOBase]]  # gives a new stream over the file each time


class _Member(NamedTuple):
    listed: zipfile.ZipInfo
    content: memoryview  # as the file has it, so perhaps compressed
    checksum: int  # of that


class NpzArrays(Mapping[str, Array]):
    """The arrays of an npz file, read-only. A damaged one is refused when it is asked for.

    They are read at once and not mapped, or another program could change an index after its validation.
    Those whose names begin with one of `left_out` are not read.
    """

    def __init__(self, opener: Opener, label: str, left_out: tuple[str, ...] = ()) -> None:
        self._label = label
        self._arrays: dict[str, Array] = {}
        self._inflated = 0
        with opener() as stream, self._refusing(_FOREIGN):
            listed = zipfile.ZipFile(stream).infolist()
            if sum(each.compress_size for each in listed) > stream.seek(0, io.SEEK_END):
                raise ValueError("its arrays are larger than it is")
        wanted = [
            each
            for each in listed
            if each.filename.endswith(".npy") and not each.filename.startswith(left_out)
        ]
        with ThreadPoolExecutor(_THREADS) as pool:
            members = pool.map(partial(self._read, opener), wanted)
            self._members = {each.listed.filename.removesuffix(".npy"): each for each in members}

    def _read(self, opener: Opener, listed: zipfile.ZipInfo) -> _Member:
        with opener() as stream, self._refusing(_FOREIGN):
            stream.seek(listed.header_offset)
            stream.seek(sum(_LOCAL_HEADER.unpack(stream.read(_LOCAL_HEADER.size))), io.SEEK_CUR)
            room = aligned_zeros((listed.compress_size,), np.uint8).data
            content = room[: stream.readinto(room)]
        return _Member(listed, content, zlib.crc32(content))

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
                flat = np.frombuffer(self._checked(self._members[name])[offset:], header.dtype)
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
            head = io.BytesIO(_unzipped(member, _MOST_HEADER_BYTES))
            first_version = npy.read_magic(head) == (1, 0)
            read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
            shape, fortran, dtype = read_header(head)
            if dtype.hasobject:
                raise ValueError("it is pickled")
            if (
                min(shape, default=0) < 0
                or head.tell() + math.prod(shape) * dtype.itemsize != member.listed.file_size
            ):
                raise ValueError("its size does not match its shape")
        return Header(dtype, shape), fortran, head.tell()

    def _checked(self, member: _Member) -> memoryview:
        is_compressed = member.listed.compress_type != zipfile.ZIP_STORED
        self._inflated += member.listed.file_size * is_compressed
        if self._inflated > MOST_INFLATED_BYTES:
            message = f"{self._label}: its compressed arrays hold more than {MOST_INFLATED_BYTES:,} bytes"
            raise AtlasError(codes.OVERSIZED, message, "save it uncompressed, with numpy.savez")
        content = _unzipped(member, member.listed.file_size)
        if (zlib.crc32(content) if is_compressed else member.checksum) != member.listed.CRC:
            raise ValueError("its checksum is wrong")
        return content

    @contextmanager
    def _refusing(self, what: str) -> Iterator[None]:
        try:
            yield
        except _DAMAGE + _MISREADING as failure:
            raise corrupt(self._label, f"{what} ({failure})") from failure


def corrupt(label: str, cause: str) -> AtlasError:
    hint = "write it again, with `atlas timing import` or the program that made it"
    return AtlasError(codes.CORRUPT_FILE, f"{label}: {cause}", hint)


def _unzipped(member: _Member, size: int) -> memoryview:
    """Its first `size` bytes."""
    if member.listed.compress_type == zipfile.ZIP_STORED:
        return member.content[:size]
    if member.listed.compress_type != zipfile.ZIP_DEFLATED:
        raise ValueError("numpy does not write its kind of compression")
    return memoryview(zlib.decompressobj(-zlib.MAX_WBITS).decompress(member.content, size))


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
