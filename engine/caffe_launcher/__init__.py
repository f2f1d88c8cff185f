"""Entry point of the `caffe` command. It lives outside the package that it has to check."""

import importlib.util
import sys
from pathlib import Path


def main() -> None:
    """Run the command, unless `import caffe` would find another Caffe than ours."""
    ours = Path(__file__).resolve().parent.parent / "caffe"
    found = importlib.util.find_spec("caffe")
    if found and found.origin and Path(found.origin).resolve().parent != ours:
        sys.exit(
            f"caffe: this is facecaffe's command, but `import caffe` finds {found.origin}. "
            "Take that Caffe off PYTHONPATH, or run its own `caffe` binary."
        )
    from caffe.cli import main as run

    run()
