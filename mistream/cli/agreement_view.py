"""The readable view of agreement, for a terminal."""

from collections.abc import Iterable
from typing import Any

from rich import box
from rich.table import Table

from mistream.cli.view import Terminal, plain

_FEW_SESSIONS = 10


def _number(value: float | None) -> str:
    return "–" if value is None else f"{value:.2f}"


def _table(header: list[str], rows: Iterable[Iterable[object]]) -> Table:
    table = Table(header[0], box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    for title in header[1:]:
        table.add_column(title, justify="right")
    for row in rows:
        table.add_row(*map(plain, row))
    return table


def show_agreement(result: dict[str, Any]) -> None:
    # Wide enough that no figure of a confusion matrix is cut; a narrower terminal wraps the lines itself.
    console = Terminal(highlight=False, width=240)
    first, second = result["first"], result["second"]
    title = f"{first.capitalize()} against {second} {result['model'] or ''}".strip()
    console.print(plain(f"{title}. Sessions: {result['sessions']}. A dash is undefined."), "", sep="\n")
    for scheme in result["by_turn"]:
        console.print(f"{scheme['scheme']}: κ {_number(scheme['kappa'])} over {scheme['turns']:,} turns", style="bold")
        codes = (
            [code, found["first"], found["second"], _number(found["kappa"]), _number(found["f1"])]
            for code, found in scheme["codes"].items()
        )
        console.print(_table(["Code", first, second, "κ", "F1"], codes))
        labels, matrix = scheme["confusion"]["labels"], scheme["confusion"]["matrix"]
        console.print(f"Confusion matrix: {first} down, {second} across")
        console.print(_table(["", *labels], ([label, *row] for label, row in zip(labels, matrix, strict=True))))
    console.print(f"By session. {result['icc_form']}", style="bold")
    if result["sessions"] < _FEW_SESSIONS:
        console.print("With so few sessions an ICC says little: go by its interval.")
    measures = (
        [
            name,
            found["n"],
            _number(found["icc"]),
            " to ".join(map(_number, found["interval"] or [None])),
            *map(_number, found["means"] or [None, None]),
        ]
        for name, found in result["by_session"].items()
    )
    console.print(_table(["Measure", "n", "ICC", "95% interval", f"{first}: mean", f"{second}: mean"], measures))
