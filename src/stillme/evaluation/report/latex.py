"""A table as a LaTeX `tabular`, with the rules of the booktabs package."""

from stillme.evaluation.report.tables import Table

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
        _row(table.header),
        r"\midrule",
        *map(_row, table.rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def escape(text: str) -> str:
    return "".join(sign if sign.isprintable() else " " for sign in text).translate(_ESCAPES)


def _row(cells: list[str]) -> str:
    return " & ".join(map(escape, cells)) + r" \\"
