"""The speed table's ratios as a small SVG."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.races import Comparison

# On a clear background, both stand out from a white page and from a near-black one.
_INK, _BAR = "#768390", "#2f81f7"
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "textcat",
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], _INK),
}


def draw(comparisons: Sequence[Comparison], path: Path) -> None:
    """One bar for each job, against scikit-learn."""
    import matplotlib
    from matplotlib.figure import Figure

    rows = [row for row in reversed(comparisons) if row.peer.startswith("scikit-learn")]
    ratios = [row.ratio for row in rows]
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(7.5, 0.8 + 0.32 * len(rows)), layout="constrained")
        axes = figure.subplots()
        names = [row.work.replace("`", "") for row in rows]
        bars = axes.barh(names, [ratio - 1 for ratio in ratios], 0.6, left=1, color=_BAR)
        axes.bar_label(bars, [f"{ratio:.1f}×" for ratio in ratios], padding=4)
        axes.set(xscale="log", xlabel="Times faster than scikit-learn (log scale)")
        ticks = [1, 3, 10, 30, 100]
        axes.set_xticks(ticks, map(str, ticks))
        axes.set_xlim(min(1, min(ratios) / 2), 2 * max(1, *ratios))
        axes.minorticks_off()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(path, format="svg", transparent=True, metadata=unsigned)
