"""Results as Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass

Cell = str | int | float | None


def format_cell(cell: Cell) -> str:
    if cell is None:
        return "-"
    if isinstance(cell, str):
        return cell
    if isinstance(cell, int) or abs(cell) >= 100:
        return f"{cell:,.0f}"
    return f"{cell:#.3g}"


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def markdown(self) -> str:
        lines = [list(self.header), *([format_cell(cell) for cell in row] for row in self.rows)]
        widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
        is_text = [all(isinstance(cell, str) for cell in column) for column in zip(*self.rows)]
        lines.insert(1, ["-" * (width - 1) + ("-" if text else ":")
                         for width, text in zip(widths, is_text)])
        body = (
            " | ".join(cell.ljust(width) if text else cell.rjust(width)
                       for cell, width, text in zip(line, widths, is_text))
            for line in lines
        )
        return f"### {self.title}\n\n" + "".join(f"| {line} |\n" for line in body)
