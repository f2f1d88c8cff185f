"""Find the face in each photo and warp it to the five-point template.

Where no face is found, it uses three given points, then a given box, then a centre crop. They come
from --landmarks, or from MegaFace's IMAGE.json. OUT/alignment.csv says what each photo got.
Run the same command again to resume.
"""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("root", type=Path, metavar="ROOT", help="a folder of photos")
    add("out", type=cli.output, metavar="OUT", help="gets the faces, under the same paths")
    add("--mtcnn", type=Path, metavar="DIR", help="the folder with det1.caffemodel and the rest")
    add("--landmarks", type=Path, metavar="FILE", help="with --mtcnn, a fallback and a guide")
    add("--size", type=cli.image_size, default=(112, 96), metavar="HxW", help="112x96 or 112x112")
    add("--face", choices=["central", "largest"], default="central", help="of several (central)")
    add("--min-size", type=cli.positive_int, default=20, metavar="PX", help="of a face (20)")
    add("--list", type=Path, metavar="FILE", help="align only the images that it names")
    cli.add_sharing(parser, "one for each core")
    cli.add_gpu(parser)
    cli.add_force(parser)
    flags = parser.parse_args()
    if not flags.mtcnn and not flags.landmarks:
        parser.error("give --mtcnn or --landmarks")
    if flags.min_size < 12:
        parser.error("--min-size must be 12 or more, the size of MTCNN's smallest window")

    from data_prep.alignment.aligner import Aligner
    from data_prep.alignment.job import align_tree

    aligner = Aligner(flags.size, flags.mtcnn, flags.face, flags.min_size, flags.gpu)
    places = flags.root, flags.out, flags.landmarks, flags.list
    print(align_tree(aligner, *places, flags.workers, flags.force, flags.shard))
