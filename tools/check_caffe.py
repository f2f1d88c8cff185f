"""Say which Caffe is in use, and try one of our Python layers in its command."""

from __future__ import annotations

if not __package__:
    import _checkout  # noqa: F401

from face_io import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    parser.parse_args()

    from face_train.self_check import check_caffe

    cli.print_lines(check_caffe())


if __name__ == "__main__":
    main()
