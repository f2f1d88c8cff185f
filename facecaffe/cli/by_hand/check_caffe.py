"""Say which Caffe is in use, and try one of our Python layers in its command."""

from __future__ import annotations

from facecaffe.cli.by_hand import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    parser.parse_args()

    from facecaffe.training.self_check import check_caffe

    cli.print_lines(check_caffe())
