"""What a run's record says of how the run was set up, alike for either Caffe's objects."""

from __future__ import annotations

import os
import platform
import sys
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, Mapping

from facecaffe_files.marks import source_mark

_LIBRARIES = ("caffe", "numpy", "torch", "cv2", "google.protobuf")


def describe_run(
    *,
    program: str,
    release: str,
    solver_file: object,
    param: Any,
    read_net: Callable[[str], Any],
    nets: Iterable[Any],
    started_from: Iterable[object],
    options: Mapping[str, Any],
) -> dict[str, Any]:
    """Return the `settings` of a start entry.

    Args:
        program: The command that trains, and on which Caffe.
        release: The version of facecaffe.
        solver_file: Where `param` was read.
        param: The SolverParameter.
        read_net: Gives the NetParameter in a prototxt.
        nets: The solver's nets, as they have been built.
        started_from: The caffemodels or the solver state that the run has loaded.
        options: The command's other settings. Those that are None are left out.
    """
    solver = _as_plain(param)
    net_file = solver.get("net") or solver.get("train_net")
    inline_nets = [solver.pop(name, None) for name in ("net_param", "train_net_param")]
    net = _as_plain(read_net(net_file)) if net_file else next(filter(None, inline_nets), {})
    sources = [*_sources_of_native_layers(net), *_sources_of_our_layers(nets)]
    return {
        "program": program,
        "working_folder": os.getcwd(),
        "solver_file": str(solver_file),
        "options": {name: value for name, value in options.items() if value is not None},
        "started_from": _marked(started_from),
        "data": _marked(sources),
        "versions": {"facecaffe": release, "python": platform.python_version(), **_versions()},
        "solver": solver,
        "net": net,
    }


def _as_plain(message: Any) -> dict[str, Any]:
    """Return the fields that are set in a protobuf message, as values for JSON."""
    return {field.name: _plain_value(field, value) for field, value in message.ListFields()}


def _plain_value(field: Any, value: Any) -> Any:
    if hasattr(value, "ListFields"):
        return _as_plain(value)
    if isinstance(value, (str, bytes)):
        return os.fsdecode(value)
    if isinstance(value, float):
        return _as_typed(value)
    if isinstance(value, int):
        return field.enum_type.values_by_number[value].name if field.enum_type else value
    return [_plain_value(field, item) for item in value]


def _as_typed(value: float) -> float | str:
    """Return 0.1 for float32's 0.10000000149, and a text for what JSON has no number."""
    text = f"{value:.7g}"
    return text if text.endswith(("inf", "nan")) else float(text)


def _sources_of_native_layers(net: Mapping[str, Any]) -> Iterator[str]:
    for layer in [*net.get("layer", []), *net.get("layers", [])]:
        for options in layer.values():
            if isinstance(options, dict):
                yield from (options[key] for key in ("source", "mean_file") if key in options)


def _sources_of_our_layers(nets: Iterable[Any]) -> Iterator[str]:
    for net in nets:
        for layer in net.layers:
            if type(layer).__module__.startswith("caffe_layers.data."):
                yield from layer.options.sources()


def _marked(paths: Iterable[object]) -> dict[str, str | None]:
    return {path: source_mark(Path(path)) for path in dict.fromkeys(map(str, paths))}


def _versions() -> dict[str, str]:
    """Return the versions of those libraries that are in use, without importing the others."""
    found = {name: getattr(sys.modules.get(name), "__version__", None) for name in _LIBRARIES}
    return {name: str(version) for name, version in found.items() if version}
