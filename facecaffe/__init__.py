"""Face recognition with Caffe. Each command is a function of the same name.

    import facecaffe
    built = facecaffe.build_lmdb("faces", "db")
    recipe = facecaffe.make_prototxt("center", data="db", out="run", net="small", max_iter=20)
    run = facecaffe.train(recipe.solver)

Names load on first use, so importing this package costs next to nothing.
"""

from __future__ import annotations

import importlib
from typing import Any

from facecaffe import catalog

__all__ = [*catalog.MODULE_OF_COMMAND, *catalog.MODULE_OF_CLASS]


def __getattr__(name: str) -> Any:
    if name in catalog.MODULE_OF_COMMAND:
        return catalog.function_of(name)
    if name in catalog.MODULE_OF_CLASS:
        return getattr(importlib.import_module(catalog.MODULE_OF_CLASS[name]), name)
    raise AttributeError(f"module 'facecaffe' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
