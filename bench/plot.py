"""Small charts as SVG. The vertical axis is logarithmic."""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from xml.sax.saxutils import escape

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 620, 300, 60, 430, 35, 255
# The Okabe-Ito palette, with gray for yellow, which colour-blind readers can distinguish.
COLOURS = ["#d55e00", "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#000000", "#999999"]

Points = Sequence[tuple[float, float]]


def choose_ticks(low: float, high: float) -> list[float]:
    """Ticks from the last at or below `low` to the first at or above `high`."""
    steps = (1, 2, 5) if high / low < 300 else (1,)
    ticks = [step * 10.0**power for power in range(-4, 12) for step in steps]
    first, last = max(t for t in ticks if t <= low), min(t for t in ticks if t > high)
    return [tick for tick in ticks if first <= tick <= last]


def scale_log(value: float, ticks: Sequence[float], start: int, end: int) -> int:
    return round(start + (end - start) * math.log(value / ticks[0], ticks[-1] / ticks[0]))


def render_text(x: int, y: int, label: str, anchor: str = "middle", extra: str = "") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}"{extra}>{escape(label)}</text>'


def render_chart(
    title: str,
    axes: tuple[str, str],
    curves: Mapping[str, Points],
    xs: Sequence[float],
    scale_x: Callable[[float], int],
) -> str:
    """Returns the SVG. `xs` are the horizontal ticks; `scale_x` maps a value to a pixel."""
    values = [y for points in curves.values() for _, y in points]
    ys = choose_ticks(min(values), max(values))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
        'font-family="sans-serif" font-size="12">',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        render_text(LEFT, 20, title, "start", ' font-weight="bold"'),
        render_text((LEFT + RIGHT) // 2, HEIGHT - 10, axes[0]),
        render_text(-(TOP + BOTTOM) // 2, 15, axes[1], extra=' transform="rotate(-90)"'),
    ]
    parts += [render_text(scale_x(x), BOTTOM + 16, f"{x:g}") for x in xs]
    for tick in ys:
        y = scale_log(tick, ys, BOTTOM, TOP)
        parts.append(f'<path d="M{LEFT} {y}H{RIGHT}" stroke="#ddd"/>')
        parts.append(render_text(LEFT - 6, y + 4, f"{tick:g}", "end"))
    for row, (name, points) in enumerate(curves.items()):
        colour = COLOURS[row]
        pixels = [(scale_x(x), scale_log(y, ys, BOTTOM, TOP)) for x, y in points]
        line = " ".join(f"{x},{y}" for x, y in pixels)
        parts.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>' for x, y in pixels]
        parts.append(
            render_text(RIGHT + 15, TOP + 10 + 18 * row, name, "start", f' fill="{colour}"')
        )
    return "\n".join([*parts, "</svg>\n"])


def draw_lines(path: Path, title: str, axes: tuple[str, str], curves: Mapping[str, Points]) -> None:
    """Draws lines over a logarithmic horizontal axis with a tick at every point."""
    xs = sorted({x for points in curves.values() for x, _ in points})
    path.write_text(render_chart(title, axes, curves, xs, lambda x: scale_log(x, xs, LEFT, RIGHT)))


def draw_percentages(
    path: Path, title: str, axes: tuple[str, str], series: Mapping[str, Points]
) -> None:
    """Draws points over a horizontal axis of percentages that ends at 100."""
    min_percent = min(x for points in series.values() for x, _ in points)
    step = next(step for step in (1, 2, 5, 10) if 100 - min_percent <= 10 * step)
    xs = range(min(100 - step, step * int(min_percent / step)), 101, step)

    def scale_x(x: float) -> int:
        return round(LEFT + (RIGHT - LEFT) * (x - xs[0]) / (100 - xs[0]))

    path.write_text(render_chart(title, axes, series, xs, scale_x))
