"""Redraw docs/images/layers.svg from the DOT source beside it."""

from pathlib import Path

from pygraphviz import AGraph

SOURCE = Path(__file__).parents[1] / "docs" / "images" / "layers.dot"

if __name__ == "__main__":
    AGraph(string=SOURCE.read_text(encoding="utf-8")).draw(SOURCE.with_suffix(".svg"), prog="dot")
