"""Arrays in, pictures out: Plotly figures, and the step player."""
