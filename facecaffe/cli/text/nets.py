"""What the commands on any net print."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from face_io.errors import first_few
from facecaffe.cli.text.notes import print_notes

# Between them these load Matplotlib and Caffe, of which each command needs only some.
if TYPE_CHECKING:
    from facecaffe.nets.convert.conversion import ConvertedNet, LayerChange
    from facecaffe.nets.log_plot import LogPlot
    from facecaffe.nets.problems import NetCheck, WeightsUse
    from facecaffe.nets.summary import NetSummary

_MOST_LAYERS_NAMED = 8


def net_summary(summary: NetSummary) -> None:
    from tabulate import tabulate

    titles = ["layer", "type", "output (N x C x H x W)", "parameters", "FLOPs per image"]
    cells = [
        [layer.name, layer.type, layer.describe_output(), layer.params, layer.flops]
        for layer in summary.layers
    ]
    cells.append(["total", "", "", summary.params, summary.flops])
    print(tabulate(cells, titles, intfmt=",", disable_numparse=[0, 1, 2]))


def check_net(check: NetCheck) -> None:
    """Exits with status 1 if there are problems, so that a script can stop before it trains."""
    _print_caffe_in_use(check)
    _print_files(check)
    print_notes(check)
    for use in check.weights_uses:
        _print_layers(use, "loads", use.loaded)
        _print_layers(use, "leaves unset", use.unset)
        _print_layers(use, "has no use for", use.unused)
    print()
    if not check.problems:
        print("No problems found.")
        return
    print(f"{len(check.problems)} problems:")
    for problem in check.problems:
        print(f"- {problem.message}")
    sys.exit(1)


def _print_caffe_in_use(check: NetCheck) -> None:
    from face_io.models.extras import whose_caffe

    print(f"`import caffe` gives {whose_caffe(check.package.is_engine)}: {check.package.path}")
    if check.command:
        print(f"`caffe` runs {whose_caffe(check.command.is_engine)}: {check.command.path}")
    else:
        print("There is no `caffe` command on PATH")


def _print_files(check: NetCheck) -> None:
    from tabulate import tabulate

    if check.files:
        cells = [[file.path, file.kind, file.problems] for file in check.files]
        print(f"\n{tabulate(cells, ['file', 'kind', 'problems'], disable_numparse=[0])}\n")


def _print_layers(use: WeightsUse, verb: str, layers: list[str]) -> None:
    line = f"{use.net} {verb} {len(layers)} layers with {use.weights}"
    if layers:
        line += f": {first_few(layers, _MOST_LAYERS_NAMED)}"
    print(line)


def convert_prototxt(converted: ConvertedNet) -> None:
    for change in converted.changes:
        place = f"{converted.source}, line {change.line}"
        print(f"{place}: layer {change.layer!r} ({change.old_type}): {_describe(change)}")
    print_notes(converted)
    print(f"{converted.out}: {converted.layers_changed} layers changed")


def _describe(change: LayerChange) -> str:
    parts = []
    if change.new_type not in (None, change.old_type):
        parts.append(f"now {change.new_type}")
    elif change.new_type and not change.dropped:
        parts.append("the fork's options removed")
    if change.dropped:
        parts.append(f"dropped {', '.join(change.dropped)}")
    if change.new_bias_term is not None:
        parts.append(f"bias_term set to {str(change.new_bias_term).lower()}, as in the weights")
    if change.new_group is not None:
        parts.append(
            f"group changed from {change.old_group} to {change.new_group}, as in the weights"
        )
    return "; ".join(parts)


def plot_log(plot: LogPlot) -> None:
    print_notes(plot)
    print(f"{plot.out}: {len(plot.curves)} curves")
