"""Turn a public face set into OUT/list.txt and a table of its labels, OUT/faces.csv.

  ms-celeb TSV...     also unpacks the images, into --images
  umdfaces CSV...     stills and video frames, merged by person
  imdb-wiki MAT       the photos with one clear face and a known gender
  multi-pie ROOT      pose, light and expression from the file names
  cmu-faces ROOT      pose, expression and eyes, likewise
  yale-b ROOT         the light's azimuth and elevation, likewise
  cfp ROOT            frontal or profile, likewise
  megaface ROOT       FaceScrub or MegaFace, with boxes and points from their JSON files
  ijb-a ROOT CSV...   links each face as SUBJECT_ID/FILE, in --images

align_faces takes the table as --landmarks, and make_prototxt as --data or --labels.
"""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    formats = ["ms-celeb", "umdfaces", "imdb-wiki", "multi-pie", "cmu-faces", "yale-b", "cfp"]
    add("format", choices=[*formats, "megaface", "ijb-a"])
    add("sources", type=Path, nargs="+", metavar="SOURCE")
    add("--out", type=cli.output, required=True)
    add(
        "--images",
        type=cli.output,
        metavar="ROOT",
        help="for ms-celeb and ijb-a (default: OUT-images)",
    )
    add("--min-score", type=float, default=1, metavar="S", help="for imdb-wiki (1)")
    cli.add_force(parser)
    flags = parser.parse_args()
    if len(flags.sources) > 1 and flags.format not in ("ms-celeb", "umdfaces", "ijb-a"):
        parser.error(f"{flags.format} takes one source. make_list merges lists.")

    from data_prep.importers import (
        entries,
        ijba,
        imdb_wiki,
        megaface,
        ms_celeb,
        multi_pie,
        named_files,
        umdfaces,
    )
    from face_io.writing.staging import check_free

    check_free(flags.out, flags.force, entries.LAYOUT)
    images = flags.images or Path(f"{flags.out}-images")
    if flags.out.resolve() in images.resolve().parents:
        parser.error(f"{images} lies inside {flags.out}. Put them side by side.")
    source = {
        "ms-celeb": lambda: ms_celeb.read_ms_celeb(flags.sources, images, flags.force),
        "umdfaces": lambda: umdfaces.read_umdfaces(flags.sources),
        "imdb-wiki": lambda: imdb_wiki.read_imdb_wiki(flags.sources[0], flags.min_score),
        "multi-pie": lambda: multi_pie.read_multi_pie(flags.sources[0]),
        "ijb-a": lambda: ijba.read_ijba(flags.sources, images, flags.force),
        "megaface": lambda: megaface.read_megaface(flags.sources[0]),
    }.get(flags.format, lambda: named_files.read_named_files(flags.sources[0], flags.format))()
    print(entries.write_entries(source, flags.out, flags.force))
