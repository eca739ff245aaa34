"""Arrays in, pictures out: Plotly figures, and the step player."""

from viz.player import show

__all__ = ["show"]
