"""A spreadsheet (xlsx, xls or ods): a line for each row of one sheet."""

import logging
import zipfile
from collections.abc import Iterator, Sequence

from ...errors import CommandError
from ...settings.groups import Reading
from .cells import cell_lines, cell_text
from .header import SAMPLE, named_header
from .opened import OpenFile

log = logging.getLogger("stream_nb")

_ROWS = 2000


def is_other_archive(file: OpenFile) -> bool:
    """Whether a zip file is something else than a spreadsheet."""
    try:
        names = zipfile.ZipFile(file.raw).namelist()
    except zipfile.BadZipFile:
        return True
    return not any(name.startswith("xl/") or name == "content.xml" for name in names)


def workbook_lines(file: OpenFile, reading: Reading) -> Iterator[list[str]]:
    try:
        import python_calamine as calamine
    except ImportError:
        raise CommandError(
            f"{file.name} is a spreadsheet, which needs the extra `xlsx`: "
            "pip install python-calamine, or pip install '.[xlsx]' in a clone."
        ) from None
    try:
        file.raw.seek(0)
        workbook = calamine.CalamineWorkbook.from_filelike(file.raw)
        sheets = [
            workbook.get_sheet_by_name(sheet.name)
            for sheet in workbook.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
            and sheet.typ == calamine.SheetTypeEnum.WorkSheet
        ]
    except calamine.CalamineError as error:
        raise CommandError(
            f"{file.name} cannot be read as a spreadsheet: {error}. Save it as CSV."
        ) from None
    if not (filled := [sheet for sheet in sheets if sheet.height]):
        return
    # The first sheet may be a cover or a summary.
    with_text = (s for s in filled if named_header(_as_text(s.to_python(False, SAMPLE)), reading))
    chosen = next(with_text, filled[0])
    if others := [repr(sheet.name) for sheet in filled if sheet is not chosen]:
        log.warning(
            "Only the sheet %r of %s is read, not %s. To read another, save it as its own file.",
            chosen.name, file.name, ", ".join(others), extra={"kind": file.name},
        )  # fmt: skip
    rows = chosen.to_python(skip_empty_area=False)  # so that rows and columns keep their numbers
    for start in range(0, len(rows), _ROWS):
        yield cell_lines(_as_text(rows[start : start + _ROWS]))


def _as_text(rows: Sequence[Sequence[object]]) -> list[list[str]]:
    return [list(map(cell_text, row)) for row in rows]
