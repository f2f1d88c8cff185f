"""Join what extract_features or align_faces wrote with --shard. All the shards must be there."""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("shards", type=Path, nargs="+", metavar="SHARD", help="feature files, or aligned folders")
    add("--out", type=cli.output, required=True)
    cli.add_force(parser)
    flags = parser.parse_args()

    from data_prep.alignment.merging import merge_aligned
    from face_io.features import merge_features

    merge = merge_aligned if flags.shards[0].is_dir() else merge_features
    print(merge(flags.shards, flags.out, flags.force))
