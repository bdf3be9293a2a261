"""Results as Plotly figures. Nothing here computes."""
