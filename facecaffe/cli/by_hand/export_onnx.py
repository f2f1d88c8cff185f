"""Export a deploy net to ONNX, with a free batch size."""

from __future__ import annotations

import importlib.util
from pathlib import Path

from facecaffe.cli.by_hand import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("--model", type=Path, required=True, help="the deploy prototxt")
    add("--weights", type=Path, required=True, help="the caffemodel")
    add("--out", type=cli.output, required=True, metavar="M.onnx")
    cli.add_force(parser)
    arguments = parser.parse_args()
    if not importlib.util.find_spec("onnx"):
        parser.error("this needs the onnx package, which comes with facecaffe's own install")

    from face_io.writing.staging import staged
    from facecaffe.nets.onnx_export.export import export

    with staged(arguments.out, arguments.force) as new:
        model = export(arguments.model, arguments.weights)
        new.write_bytes(model.SerializeToString())
    ends = (
        ", ".join(value.name for value in end) for end in (model.graph.input, model.graph.output)
    )
    print(
        f"{arguments.out}: from {' to '.join(ends)}. Its input is the preprocessed image, as "
        "in Caffe."
    )
