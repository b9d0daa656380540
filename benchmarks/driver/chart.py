"""The results as an SVG: a panel of bars for each case, each with its own scale."""

from collections.abc import Iterator

from benchmarks.driver.report import number
from benchmarks.driver.results import Results, Sample
from benchmarks.driver.workloads import Case

_COLUMNS = 3
_PANEL_WIDTH, _PANEL_HEIGHT = 310, 112
_MARGIN, _HEADING = 16, 40
_BAR_LEFT, _BAR_LENGTH, _BAR_PITCH = 62, 180, 18

_STYLE = """
text { font: 12px system-ui, sans-serif; fill: #24292f }
.name { font-weight: 600 }
.unit { fill: #57606a }
.bar { fill: #afb8c1 }
.pinwheel { fill: #0969da }
"""


def _panel(case: Case, samples: dict[str, Sample]) -> Iterator[str]:
    yield f'<text y="12"><tspan class="name">{case}</tspan>'
    yield f'<tspan class="unit" dx="6">{case.unit}</tspan></text>'
    worst = max(sample.value for sample in samples.values())
    for row, (system, sample) in enumerate(samples.items()):
        top = 22 + row * _BAR_PITCH
        length = max(_BAR_LENGTH * sample.value / worst, 1)
        yield f'<text y="{top + 11}">{system}</text>'
        yield f'<rect class="bar {system}" x="{_BAR_LEFT}" y="{top}"'
        yield f' width="{length:.1f}" height="14"/>'
        yield f'<text x="{_BAR_LEFT + length + 5:.1f}" y="{top + 11}">{number(sample.value)}</text>'


def draw(results: Results) -> str:
    width = 2 * _MARGIN + _COLUMNS * _PANEL_WIDTH
    height = _HEADING + -(-len(results) // _COLUMNS) * _PANEL_HEIGHT
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}">',
        f"<style>{_STYLE}</style>",
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{_MARGIN}" y="24" class="unit">'
        "Workload/loops. Shorter is better; each panel has its own linear scale.</text>",
    ]
    for index, (case, samples) in enumerate(results.items()):
        row, column = divmod(index, _COLUMNS)
        corner = f"{_MARGIN + column * _PANEL_WIDTH} {_HEADING + row * _PANEL_HEIGHT}"
        lines.append(f'<g transform="translate({corner})">{"".join(_panel(case, samples))}</g>')
    return "\n".join([*lines, "</svg>\n"])
