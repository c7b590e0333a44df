"""Parquet, read in batches: a line of column names, and then a line for each row."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...errors import CommandError
from .cells import cell_lines, cell_text
from .opened import OpenFile

if TYPE_CHECKING:
    import pyarrow

_ROWS, _BYTES = 2000, 2**23  # in a batch at most; rows can be large, as with images
_BUFFER = 2**20  # bytes for each column; without it a whole row group is read at once


def parquet_lines(file: OpenFile) -> Iterator[list[str]]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise CommandError(
            f"{file.name} is Parquet, which needs the extra `parquet`: "
            "pip install pyarrow, or pip install '.[parquet]' in a clone."
        ) from None
    try:
        reader = pyarrow.parquet.ParquetFile(file.raw, buffer_size=_BUFFER, pre_buffer=False)
        groups = map(reader.metadata.row_group, range(reader.num_row_groups))
        size = sum(group.total_byte_size for group in groups)
        rows = min(_BYTES * reader.metadata.num_rows // (size + 1) + 1, _ROWS)
        for number, batch in enumerate(reader.iter_batches(rows, use_threads=False)):
            table = pyarrow.Table.from_batches([batch])
            while any(map(pyarrow.types.is_struct, table.schema.types)):
                table = table.flatten()  # to columns such as post.body
            header = [table.column_names] if number == 0 else []
            yield cell_lines([*header, *zip(*map(_cells, table.columns), strict=True)])
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise CommandError(
            f"{file.name} is a damaged or unfinished Parquet file: {error}"
        ) from None


def _cells(column: "pyarrow.ChunkedArray") -> list[str]:
    import pyarrow

    if pyarrow.types.is_timestamp(column.type):  # Python's datetime cannot hold nanoseconds
        column = column.cast(pyarrow.string())
    values = column.to_pylist()
    return [value if type(value) is str else cell_text(value) for value in values]
