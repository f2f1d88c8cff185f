"""Lets a tool run from a checkout with no install and no PYTHONPATH."""

import sys
from pathlib import Path

_ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(_ROOT))
sys.path.append(str(_ROOT / "engine"))  # Last, so that an installed Caffe stays in charge.
