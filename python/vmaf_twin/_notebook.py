"""How results look in a notebook."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._result import Result

_STATISTICS = ("min", "p1", "p5", "median", "max")


def html(results: list[Result], plot: bytes | None) -> str:
    rows = [_row("th", ["video", "metric", "score", *_STATISTICS, "frames", "device"])]
    notes = []
    for result in results:
        for key in result._main_keys:
            values = [result._value(key), *(result.pooled[key].get(name) for name in _STATISTICS)]
            numbers = ["" if value is None else f"{value:.3f}" for value in values]
            facts = [str(len(result.report["frames"])), result.receipt.get("device") or ""]
            rows.append(_row("td", [result._name, key, *numbers, *facts]))
        faults = [f"the gate {gate['rule']} fails" for gate in result.gates if not gate["passed"]]
        faults += [warning["message"] for warning in result.warnings]
        notes += [f"<li>{escape(result._name)}: {escape(fault)}</li>" for fault in faults]
    # As an image, the plot shares no style or script with the notebook.
    image = (
        f'<img alt="The scores over time" src="data:image/svg+xml;base64,{b64encode(plot).decode()}">' if plot else ""
    )
    return f'<div class="tex2jax_ignore mathjax_ignore"><table>{"".join(rows)}</table><ul>{"".join(notes)}</ul>{image}</div>'


def _row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
