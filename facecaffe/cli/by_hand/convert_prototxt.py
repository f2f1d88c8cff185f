"""Rewrite a fork's net to stock layers and ours, so that it runs on both Caffes.

Layer names and blobs stay as they are, so the fork's caffemodel still loads.
"""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("source", type=Path, metavar="IN")
    add("out", type=cli.output, metavar="OUT")
    add("--weights", type=Path, metavar="W", help="mend bias_term and group to fit this caffemodel")
    cli.add_force(parser)
    arguments = parser.parse_args()

    from face_io.writing.staging import staged
    from facecaffe.nets.convert.conversion import convert

    with staged(arguments.out, arguments.force) as new:
        text, changes = convert(arguments.source, arguments.weights)
        new.write_text(text, "utf-8")
    print(*changes, f"{arguments.out}: {len(changes)} layers changed", sep="\n")
