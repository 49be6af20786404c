"""A bar chart as SVG."""

from collections.abc import Collection, Mapping
from html import escape

WIDTH, LABELS, BARS, ROW, TOP = 720, 230, 420, 26, 66


def bar_chart(title: str, subtitle: str, values: Mapping[str, float],
              highlighted: Collection[str]) -> str:
    """Shortest bar first. It has a background of its own, to read on light and dark pages."""
    height = TOP + ROW * len(values) + 12
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" role="img" font-family="sans-serif" font-size="14" '
        'fill="#24292f">',
        f"<title>{escape(title)}</title>",
        f'<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>',
        f'<text x="16" y="28" font-size="17" font-weight="bold">{escape(title)}</text>',
        f'<text x="16" y="48" font-size="12" fill="#57606a">{escape(subtitle)}</text>',
    ]
    for index, name in enumerate(sorted(values, key=values.__getitem__)):
        top, length = TOP + ROW * index, BARS * values[name] / max(values.values())
        colour, weight = ("#d9480f", "bold") if name in highlighted else ("#9aa5b1", "normal")
        lines += [
            f'<g font-weight="{weight}">',
            f'<text x="{LABELS - 10}" y="{top + 14}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LABELS}" y="{top}" width="{length:.1f}" height="18" fill="{colour}"/>',
            f'<text x="{LABELS + length + 8:.1f}" y="{top + 14}">{values[name]:.2f}</text>',
            "</g>",
        ]
    return "\n".join([*lines, "</svg>\n"])
