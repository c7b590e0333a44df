"""Which of a table's columns is the text, the label, the id and so on."""

from ...errors import CommandError
from ...events import fields
from ...settings.groups import Reading
from ..options import ReadOptions

ROLES = ("text", "label", "id", "time", "forget", "weak")

_MOST_CLASSES = 20  # different values in a column that could still be the label
_MOST_CANDIDATES = 5  # that are named for one role
_DOCCANO = ["id", "data", "label"]  # in any other header, `data` may well be a date


def _flag_value(role: str, reading: Reading) -> str:
    return getattr(reading, f"{role}_field", None) or ""


def column_number(role: str, reading: Reading) -> int | None:
    """The column, from 0, if the role's flag gives it by number."""
    wanted = _flag_value(role, reading)
    return int(wanted) - 1 if wanted.isdecimal() else None


def goes_by_number(reading: Reading) -> bool:
    """Whether the table can do without a header."""
    flags = [_flag_value(role, reading) for role in ROLES]
    return flags[0].isdecimal() and all(flag.isdecimal() for flag in flags if flag)


def names_for(role: str, cells: list[str], reading: Reading) -> list[str]:
    """The cells that could be the name of this role's column, likeliest first."""
    if (number := column_number(role, reading)) is not None:
        return fields.usual(role, cells[number : number + 1])
    if wanted := _flag_value(role, reading):
        exact = [cell for cell in cells if cell == wanted]
        return exact or [c for c in cells if fields.simplify(c) == fields.simplify(wanted)]
    if role == "text" and cells == _DOCCANO:
        return ["data"]
    return fields.usual(role, cells)


def choose_columns(
    name: str, first: list[str], is_header: bool, options: ReadOptions
) -> dict[str, int]:
    """Each role's column. `first` is the header, or else the first row."""
    columns: dict[str, int] = {}
    for role in ROLES:
        if role == "label" and options.labelled is False:
            continue
        needed = {
            "text": not options.optional_text,
            "label": bool(options.labelled),
            "id": "text" not in columns,
        }.get(role, False)
        column = _column(name, role, first, is_header, options.reading, needed)
        if column is not None and column not in columns.values():
            columns[role] = column
        elif needed:
            raise CommandError(f"{name}: the {role} cannot be in the same column as another field.")
    return columns


def _column(
    name: str, role: str, first: list[str], is_header: bool, reading: Reading, needed: bool
) -> int | None:
    wanted, flag = _flag_value(role, reading), f"--{role}-field"
    shown = ", ".join(f"{n}: {cell[:30]!r}" for n, cell in enumerate(first[:40], 1))
    if (number := column_number(role, reading)) is not None:
        if not 0 <= number < len(first):
            raise CommandError(
                f"{name} has no column {wanted} for {flag}. Its columns are {shown}."
            )
        return number
    matches = names_for(role, first, reading) if is_header else []
    if not matches and (wanted or needed):
        missing = f"no column {wanted!r}" if wanted else f"no {role} column that I recognise"
        raise CommandError(
            f"{name} has {missing}. Its first row is {shown}. "
            f"Choose the {role}'s column with {flag}, by name or number."
        )
    if not matches:
        return None
    named_twice = role in ("text", "label") and first.count(matches[0]) > 1
    if named_twice or (role == "label" and _are_rival_labels(matches)):
        raise CommandError(
            f"{name} has several columns that could be the {role}. Its columns are {shown}. "
            f"Choose one with {flag}, by name or number."
        )
    return first.index(matches[0])


def _are_rival_labels(matches: list[str]) -> bool:
    """`label` beats every other name, and `stance` yields to those likelier than it.

    Beside a stance, the target is what the stance is on.
    """
    names = list(map(fields.simplify, matches))
    if names[0] == "label" or names == ["stance", "target"]:
        return False
    return any(name != "stance" for name in names[1:])


def describe_columns(
    header: list[str] | None, rows: list[list[str]], columns: dict[str, int], reading: Reading
) -> str:
    """The choice, and what else each flag could have chosen. `rows` are a sample."""

    def title(column: int) -> str:
        return repr(header[column][:40]) if header and header[column] else f"column {column + 1}"

    roles = [role for role in ("text", "label", "id") if role in columns]
    chosen = [f"the {role} is {title(columns[role])}" for role in roles]
    chosen += ["there is no id"] * ("id" not in columns) + ["no header"] * (header is None)
    sentences = [", ".join(chosen)]
    for role in roles:
        if _flag_value(role, reading) or not header:
            continue
        others = list(map(header.index, fields.usual(role, header)))
        if role == "label":
            others += [n for n in range(len(header)) if _holds_classes([row[n] for row in rows])]
        others = [column for column in dict.fromkeys(others) if column not in columns.values()]
        if others:
            titles = ", ".join(map(title, others[:_MOST_CANDIDATES]))
            sentences.append(f"Other candidates for --{role}-field: {titles}")
    if header is None and "label" in columns:
        labels = [row[columns["label"]] for row in rows]
        if _holds_classes(labels) and labels.count(labels[0]) == 1:
            sentences.append(
                f"Only the first row has the label {labels[0][:40]!r} so far; if that row is a "
                "header, give the columns by name"
            )
    return ". ".join(sentences)


def _holds_classes(column: list[str]) -> bool:
    cells = list(filter(None, column))
    mostly_filled = len(cells) > len(column) / 2
    return mostly_filled and 2 <= len(set(cells)) <= min(_MOST_CLASSES, len(cells) / 2)
