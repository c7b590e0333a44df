"""Tables for people. Whatever comes from users' data is printed as plain text, never as markup."""

from collections.abc import Iterable

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

from ..daemons.logs import printable


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """As under `| head`, which is no failure; rich would exit with 1."""
        raise BrokenPipeError


console = _Console(highlight=False, markup=False, emoji=False)


def show_table(
    title: str | None, headers: list[str], rows: Iterable[Iterable[object]], left: int = 1
) -> None:
    """The first `left` columns are text, and the rest figures."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, show_header=any(headers))
    for number, header in enumerate(headers):
        justify: JustifyMethod = "left" if number < left else "right"
        table.add_column(Text(printable(header)), justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(printable(cell)) for cell in row))
    if title:
        console.print(title, style="bold")
    console.print(table)
    console.print()
