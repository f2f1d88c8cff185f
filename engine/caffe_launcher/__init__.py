"""Entry point of the `caffe` command. It lives outside the package that it has to check."""

import importlib.util
import sys
from pathlib import Path


def main() -> None:
    """Run the command, unless `import caffe` would find another Caffe than ours."""
    found = importlib.util.find_spec("caffe")
    if found and found.origin and not _is_ours(Path(found.origin)):
        sys.exit(
            f"caffe: this is facecaffe's command, but `import caffe` finds {found.origin}. "
            "Take that Caffe off PYTHONPATH, or run its own `caffe` binary."
        )
    from caffe.cli import main as run

    run()


def program() -> None:
    """Run `caffe NAME`, for a script installed under that name, such as convert_imageset."""
    sys.argv.insert(1, Path(sys.argv[0]).name)
    main()


def _is_ours(init: Path) -> bool:
    """Return whether this is our package's __init__.py, or one that leads to it."""
    ours = Path(__file__).resolve().parent.parent / "caffe"
    if init.resolve().parent == ours:
        return True
    return init.is_file() and b"Written by `caffe make_root`" in init.read_bytes()
