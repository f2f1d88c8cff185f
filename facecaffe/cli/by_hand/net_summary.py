"""List each layer's output shape, parameters and FLOPs, and optionally draw the net.

FLOPs are counted as in FaceNet's tables: (weights + biases) x output positions, for one image.
"""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("model", type=Path, metavar="P", help="a deploy or training prototxt")
    add("--phase", choices=["TRAIN", "TEST"], help="default: TEST, if the net has data for it")
    cli.add_input_shape(parser)
    add("--json", type=cli.output, metavar="OUT", help="also write the table as JSON")
    add(
        "--picture",
        type=cli.output,
        metavar="OUT.png",
        help="also draw the net, as PNG, SVG or PDF",
    )
    cli.add_force(parser)
    arguments = parser.parse_args()

    import caffe
    from face_io.writing.staging import staged
    from facecaffe.nets import summary
    from facecaffe.nets.instance import instantiate, phase_with_input

    phase = (
        getattr(caffe, arguments.phase) if arguments.phase else phase_with_input(arguments.model)
    )
    layers = summary.summarize(instantiate(arguments.model, phase, arguments.input))
    print(summary.as_table(layers))
    if arguments.json:
        with staged(arguments.json, arguments.force) as new:
            new.write_text(summary.as_json(layers))
    if arguments.picture:
        from face_io.writing.figures import save_figure
        from facecaffe.nets.drawing import draw_net

        save_figure(draw_net(layers), arguments.picture, arguments.force)
