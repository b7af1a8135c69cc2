"""Draws the grid: a column for each axis that varies, a row for each measure."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from crf_contenders import BEST, GRADIENT, Shape
from crf_workers import Result

Grid = Mapping[tuple[Shape, str], Mapping[str, Result | str]]

STYLES = {
    "Spanwise": {"color": "#0072b2", "marker": "o", "linewidth": 2.5},
    "Spanwise layer": {"color": "#56b4e9", "marker": "o", "linewidth": 2.5},
    "pytorch-crf": {"color": "#e69f00", "marker": "s"},
    "flash-semicrf": {"color": "#009e73", "marker": "^"},
    "torch-struct": {"color": "#cc79a7", "marker": "D"},
    "one plain pass": {"color": "#777777", "linestyle": ":"},
}
ROWS = {
    f"{GRADIENT}, ms": (GRADIENT, lambda result: result.seconds * 1e3),
    f"{BEST}, ms": (BEST, lambda result: result.seconds * 1e3),
    "peak memory with gradient, MB": (GRADIENT, lambda result: result.peak / 1e6),
}


def draw(grid: Grid, centre: Shape, sweeps: Mapping[str, Sequence[int]], path: Path) -> None:
    from matplotlib.figure import Figure
    from PIL import Image

    figure = Figure(figsize=(10, 8), layout="constrained")
    panels = figure.subplots(len(ROWS), len(sweeps), sharex="col", sharey="row")
    for row, (title, (job, measure)) in zip(panels, ROWS.items(), strict=True):
        row[0].set_ylabel(title)
        for panel, (axis, sizes) in zip(row, sweeps.items(), strict=True):
            cells = {size: grid[centre._replace(**{axis: size}), job] for size in sizes}
            for name, style in STYLES.items():
                found = [size for size in sizes if isinstance(cells[size].get(name), Result)]
                values = [measure(cells[size][name]) for size in found]
                if found:
                    panel.loglog(found, values, label=name, markersize=4, **style)
            panel.set_xticks(sizes, map(str, sizes))
            panel.set_xlabel(axis)
            panel.label_outer()
            panel.minorticks_off()
            panel.yaxis.set_major_formatter("{x:,g}")
            panel.grid(color="#e4e4e4")
    figure.suptitle(f"Around {centre}. Lower is better; a line ends where it ran into a limit.")
    entries = panels[0][0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=len(STYLES), frameon=False)
    figure.savefig(picture := io.BytesIO(), dpi=90)
    Image.open(picture).quantize(64).save(path, optimize=True)
