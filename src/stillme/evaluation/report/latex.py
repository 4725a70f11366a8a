"""A table as a LaTeX `tabular`, with the rules of the booktabs package."""

from collections.abc import Iterable
from textwrap import wrap

from stillme.evaluation.report.tables import Table

_HEADING_WIDTH = 11  # characters a line, so that a table fits the page
_ESCAPES = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[*"}  # after \\ they would start its arguments
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "−": "$-$",
        "–": "--",
        "µ": r"$\mu$",
    }
)


def tabular(table: Table, title: str) -> str:
    """The title and caption are a comment, so that the author writes the float around it."""
    columns = "".join("l" if n in table.text_columns else "r" for n in range(len(table.header)))
    lines = [
        f"% {escape(title)}. {table.caption}",
        r"% Needs \usepackage{booktabs}.",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        _row(map(_heading, table.header)),
        r"\midrule",
        *(_row(map(escape, row)) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def escape(text: str) -> str:
    return "".join(sign if sign.isprintable() else " " for sign in text).translate(_ESCAPES)


def _heading(text: str) -> str:
    lines = [*map(escape, wrap(text, _HEADING_WIDTH, break_long_words=False))]
    return lines[0] if len(lines) == 1 else r"\shortstack{" + r"\\".join(lines) + "}"


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
