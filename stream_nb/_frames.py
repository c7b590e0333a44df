"""Batches in and out: a list is answered with a list, a data frame or series in kind."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np


def frame_of(batch: Any) -> Any:
    """A pandas, Polars or Arrow batch as a narwhals frame; None for anything else."""
    if isinstance(batch, list | tuple):
        return None
    import narwhals as nw  # slow to import, and most programs never pass a frame

    wrapped = nw.from_native(batch, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(wrapped, nw.Series):
        return wrapped.to_frame()
    return wrapped if isinstance(wrapped, nw.DataFrame) else None


def column(batch: Any, name: str | None = None) -> list[Any]:
    """The values of a list or series, or of a frame's only or named column."""
    if isinstance(batch, str | bytes | Mapping):
        raise TypeError(f"expected a list, series or data frame, got one {type(batch).__name__}")
    frame = frame_of(batch)
    if frame is None:
        return list(batch)
    if name not in frame.columns and len(frame.columns) != 1:
        wanted = f"one column, or one named {name!r}" if name else "one column"
        raise ValueError(f"expected {wanted}, but the frame has {frame.columns}")
    values: list[Any] = frame[
        :, frame.columns.index(name) if name in frame.columns else 0
    ].to_list()
    return values


def rows(frame: Any) -> Iterator[dict[Any, Any]]:
    """Each row as a dict. A sparse frame's rows hold only their stored entries."""
    native, names = frame.to_native(), frame.columns
    if not names or not hasattr(native, "sparse"):
        return iter(frame.rows(named=True) if names else [{} for _ in range(len(frame))])
    return (
        {names[index]: value for index, value in zip(indices, values, strict=True)}
        for matrix in [native.sparse.to_coo().tolil()]
        for indices, values in zip(matrix.rows, matrix.data, strict=True)
    )


def series_like(batch: Any, values: list[Any]) -> Any:
    frame = frame_of(batch)
    if frame is None:
        return values
    import narwhals as nw

    if frame.implementation.is_pandas_like():
        return nw.get_native_namespace(frame).Series(values, index=batch.index)
    return nw.new_series("", values, backend=frame.implementation).to_native()


def table_like(batch: Any, records: list[dict[Any, float]]) -> Any:
    frame = frame_of(batch)
    if frame is None:
        return records
    import narwhals as nw

    if frame.implementation.is_pandas_like():
        return nw.get_native_namespace(frame).DataFrame(records, index=batch.index)
    labels = records[0] if records else {}
    columns = {str(label): np.array([row[label] for row in records]) for label in labels}
    return nw.from_dict(columns, backend=frame.implementation).to_native()
