"""Plotly figures of a trace."""

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from ntm_base.messages import _
from viz import theme
from viz.rows import rows_in_use


def weightings(
    read: ArrayLike, write: ArrayLike, height: int = 240, rows: tuple[int, int] | None = None
) -> go.Figure:
    """Where the heads write and read over time, side by side, on a fixed scale from 0 to 1.

    Each is [step, row], or [step, head, row] to show the strongest head on each row.
    `rows` is the first row and how many to show; by default, those in use.
    """
    arrays = [np.asarray(weights, np.float32) for weights in (write, read)]
    written, seen = (array.max(1) if array.ndim == 3 else array for array in arrays)
    first, count = rows or rows_in_use(np.maximum(written, seen).max(0))
    shown = (first + np.arange(count)) % written.shape[1]
    panels = (
        (_("Write weighting"), written, theme.WRITE, "x", 0.0),
        (_("Read weighting"), seen, theme.READ, "x2", 0.52),
    )
    hover = _("step {step}, row {row}: {weight}", step="%{x}", row="%{y}", weight="%{z:.3f}")
    heatmaps, titles, axes = [], [], {}
    for title, weights, colour, axis, left in panels:
        heatmaps.append(
            go.Heatmap(
                z=weights[:, shown].T,
                y=shown.astype(str),
                xaxis=axis,
                name=title,
                zmin=0,
                zmax=1,
                colorscale=theme.scale(colour),
                showscale=False,
                hovertemplate=hover + "<extra></extra>",
            )
        )
        place = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        titles.append(
            {"text": f"{title} (0–1)", "x": left, "y": 1, "showarrow": False, **place}
            | {"font": {"color": colour}}
        )
        axes[axis.replace("x", "xaxis")] = {
            "domain": [left, left + 0.48],
            "title": {"text": _("step")},
            "showgrid": False,
        }
    row_axis = {"type": "category", "autorange": "reversed", "nticks": 8, "showgrid": False}
    layout = theme.layout(
        height, annotations=titles, yaxis=row_axis | {"title": {"text": _("row")}}, **axes
    )
    return go.Figure(heatmaps, layout)
