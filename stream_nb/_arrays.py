"""Reads a snapshot's `.npy` members, without copying them and without running any code."""

import io
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


def read_array(member: bytes, name: str, expected: DTypeLike, dimensions: int = 1) -> NDArray[Any]:
    """Raises ValueError unless the array has the expected type and number of dimensions."""
    header = io.BytesIO(member)
    np.lib.format.read_magic(header)
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(header)
    if by_column or dtype != expected or len(shape) != dimensions:
        raise ValueError(f"{name} has the wrong type or shape")
    return np.frombuffer(member, dtype, offset=header.tell()).reshape(shape)
