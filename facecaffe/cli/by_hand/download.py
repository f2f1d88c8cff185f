"""Download LFW, MTCNN or a trained MobileFaceNet, and check each file's SHA-256."""

from __future__ import annotations

from facecaffe.cli.by_hand import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("what", choices=["lfw", "mtcnn", "mobilefacenet"])
    add("folder", type=cli.output, metavar="DIR")
    add("--from", dest="mirror", metavar="FILE", help="a copy that you have: a file, folder or URL")
    cli.add_force(parser)
    arguments = parser.parse_args()

    from data_prep.downloads import PACKAGES, fetch
    from face_io.writing.ownership import set_aside
    from face_io.writing.staging import staged
    from facecaffe.nets.convert.conversion import convert

    package, folder = PACKAGES[arguments.what], arguments.folder
    print(package.terms, flush=True)
    print(*fetch(package, folder, arguments.mirror, arguments.force), sep="\n")
    deploy = folder / "deploy.prototxt"
    if arguments.what == "mobilefacenet" and (arguments.force or not deploy.exists()):
        weights, published = (folder / remote.name for remote in package.files)
        with staged(deploy, arguments.force) as new:
            new.write_text(convert(published, weights)[0], "utf-8")
            if deploy.is_file() and deploy.read_bytes() != new.read_bytes():
                print(f"{deploy} was another file, and is kept as {set_aside(deploy)}")
        print(f"{deploy}: the published net, converted to run on both Caffes")
