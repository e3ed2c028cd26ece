"""Arrays as compressed bytes. Unpacking never makes an object, so it cannot run code.

Stored runs hold two layouts: named arrays of any type, and the leaner lists of integers that snapshots use.
"""

import contextlib
import hashlib
import json
import zlib
from collections.abc import Iterable, Iterator

import numpy as np

from neurogeny.errors import DamageError
from neurogeny.runs.protocol import Arrays


def _compressed(header: bytes, arrays: Iterable[np.ndarray], level: int) -> bytes:
    packer = zlib.compressobj(level)
    parts = [packer.compress(header)]
    parts += [packer.compress(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data) for array in arrays]
    return b"".join([*parts, packer.flush()])


@contextlib.contextmanager
def _decompressed(packed: bytes) -> Iterator[bytes]:
    """zlib keeps a checksum."""
    try:
        yield zlib.decompress(packed)
    except (zlib.error, ValueError, TypeError):
        raise DamageError("the run is damaged: some of its arrays are garbled") from None


def pack(arrays: Arrays) -> bytes:
    """One line of JSON that lists each array's name, type and shape, and then their bytes."""
    header = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
    return _compressed(json.dumps(header).encode() + b"\n", arrays.values(), level=1)


def unpack(packed: bytes) -> Arrays:
    with _decompressed(packed) as data:
        offset, arrays = data.index(b"\n") + 1, {}
        for name, dtype, shape in json.loads(data[:offset]):
            arrays[name] = np.frombuffer(data, dtype, int(np.prod(shape)), offset).reshape(shape).copy()
            offset += arrays[name].nbytes
        return arrays


def pack_integers(*arrays: np.ndarray) -> bytes:
    """Their count and sizes, and then their values, all as little-endian 64-bit words."""
    header = np.array([len(arrays), *(array.size for array in arrays)], "<i8")
    return _compressed(header.tobytes(), (array.astype("<i8") for array in arrays), level=4)


def unpack_integers(packed: bytes) -> list[np.ndarray]:
    with _decompressed(packed) as data:
        words = np.frombuffer(data, "<i8")
        return np.split(words[1 + words[0] :], np.cumsum(words[1 : words[0]]))


def digest(seed: int, arrays: Arrays) -> str:
    hashed = hashlib.sha256(seed.to_bytes(8, "little"))
    for name, array in sorted(arrays.items()):
        hashed.update(f"{name}{array.shape}".encode())
        hashed.update(array.tobytes())
    return hashed.hexdigest()
