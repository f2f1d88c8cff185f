"""From a prototxt to its summary, and to the files that show it."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path

from caffe.proto import caffe_pb2
from face_io.models import prototxt
from face_io.pixels.images import Shape
from face_io.writing.ownership import check_free
from face_io.writing.staging import staged
from facecaffe.nets.data_sources import note_data_as_inputs
from facecaffe.nets.instance import instantiate, phase_with_input
from facecaffe.nets.summary import NetSummary, summarize


def summarize_file(
    model: Path,
    phase_name: str | None,
    image: Shape | None,
    json_file: Path | None,
    picture: Path | None,
    force: bool,
) -> NetSummary:
    """Summarise the net at `model`, in "TRAIN", in "TEST", or in the phase that has data."""
    definition = prototxt.read_net(model)
    note_data_as_inputs(definition)
    for output in (json_file, picture):
        if output:
            check_free(output, force)

    phase = caffe_pb2.Phase.Value(phase_name) if phase_name else phase_with_input(definition)
    summary = summarize(instantiate(model, phase, image))
    if picture:
        _write_picture(summary, picture, force)
    if json_file:
        with staged(json_file, force) as new:
            new.write_text(json.dumps(asdict(summary), indent=2) + "\n")
    return summary


def _write_picture(summary: NetSummary, picture: Path, force: bool) -> None:
    # Matplotlib takes a while to load, and most calls want no picture.
    from face_io.writing.figures import save_figure
    from facecaffe.nets.drawing import draw_net

    save_figure(draw_net(summary.layers), picture, force)
