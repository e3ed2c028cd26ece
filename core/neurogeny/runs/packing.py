"""Named arrays as compressed bytes. Unpacking never makes an object, so it cannot run code."""

import hashlib
import json
import zlib

import numpy as np

from neurogeny.runs.protocol import Arrays

DAMAGE = (zlib.error, ValueError, TypeError)
"""What `unpack` raises for bytes that `pack` did not make. zlib keeps a checksum."""


def pack(arrays: Arrays) -> bytes:
    """One line of JSON that lists each array's name, type and shape, and then their bytes."""
    header = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
    packer = zlib.compressobj(1)
    parts = [packer.compress(json.dumps(header).encode() + b"\n")]
    parts += [packer.compress(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data) for array in arrays.values()]
    return b"".join([*parts, packer.flush()])


def unpack(packed: bytes) -> Arrays:
    data = zlib.decompress(packed)
    offset, arrays = data.index(b"\n") + 1, {}
    for name, dtype, shape in json.loads(data[:offset]):
        arrays[name] = np.frombuffer(data, dtype, int(np.prod(shape)), offset).reshape(shape).copy()
        offset += arrays[name].nbytes
    return arrays


def digest(seed: int, arrays: Arrays) -> str:
    hashed = hashlib.sha256(seed.to_bytes(8, "little"))
    for name, array in sorted(arrays.items()):
        hashed.update(f"{name}{array.shape}".encode())
        hashed.update(array.tobytes())
    return hashed.hexdigest()
