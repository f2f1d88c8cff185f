"""The settings in which runs differ."""

from __future__ import annotations

import re
from typing import Any, Mapping, Sequence

from caffe_layers.options import load_yaml
from face_io.errors import InputError
from facecaffe_files.run_record import START, Entry, of_kind

_LAYER = "layer "
# Any two runs differ in these, and the net itself is compared in place of its file's name.
_PLACES = ("solver.net", "solver.train_net", "solver.snapshot_prefix")
_LONGEST_PARAM_STR = 4000
_FRESH_ENDING = re.compile("(_new)+$")  # A layer gets it so as not to load the starting weights.


def settings_of(entries: list[Entry]) -> dict[str, Any]:
    """Return a run's latest settings by their dotted names, with the weights that it began with."""
    starts = of_kind(entries, START)
    return flat_settings({**starts[-1]["settings"], **_only(starts[0]["settings"], "started_from")})


def flat_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings of a start entry by their dotted names."""
    flat = _flattened(_only(settings, "program", "options", "solver", "versions"))
    for name in ("started_from", "data"):
        marks = _mapping(settings.get(name))
        flat[name] = ", ".join(f"{path} ({mark})" for path, mark in marks.items()) or None
    net = _mapping(settings.get("net"))
    listed = net.get("layer") or net.get("layers")
    layers = [_mapping(layer) for layer in listed] if isinstance(listed, list) else []
    usual = _usual_names(layers)
    for layer in layers:
        _rename(layer, usual)
        flat.update(_layer_settings(layer))
    return {name: value for name, value in flat.items() if name not in _PLACES}


def differing(runs: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """Return each run's value of every setting in which some differ. It is None where unset.

    A layer that only one of them has counts once, and not for each of its options.
    """
    names = dict.fromkeys(name for settings in runs for name in settings)
    found = {}
    for name in sorted(names, key=lambda name: name.startswith(_LAYER)):
        compared = runs
        layer, is_an_option, _ = name.partition(": ")
        if is_an_option:
            compared = [settings for settings in runs if layer in settings]
        values = [settings.get(name) for settings in compared]
        if any(value != values[0] for value in values):
            found[name] = [settings.get(name) for settings in runs]
    return found


def _usual_names(layers: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """Map `fc6_new` to `fc6` if that is free, so that a second stage compares with a first."""
    names = dict.fromkeys(str(layer.get("name")) for layer in layers)
    usual: dict[str, str] = {}
    for name in names:
        plain = _FRESH_ENDING.sub("", name)
        if plain not in names and plain not in usual.values():
            usual[name] = plain
    return usual


def _rename(layer: dict[str, Any], usual: Mapping[str, str]) -> None:
    for key in layer.keys() & {"name", "bottom", "top"}:
        value = layer[key]
        if isinstance(value, list):
            layer[key] = [usual.get(str(name), name) for name in value]
        else:
            layer[key] = usual.get(str(value), value)


def _layer_settings(layer: dict[str, Any]) -> dict[str, Any]:
    title = f"{_LAYER}{layer.pop('name', '')}"
    if "TEST" in str(layer.get("include")):  # It may have the name of the training net's layer.
        title += " (TEST)"
    python = _mapping(layer.pop("python_param", None))
    kind = layer.pop("type", "")
    options = _flattened({**layer, **_python_options(str(python.get("param_str", "")))})
    settings = {f"{title}: {name}": value for name, value in options.items()}
    return {title: python.get("layer", kind), **settings}


def _python_options(param_str: str) -> dict[str, Any]:
    """Return the options one by one if they are a YAML mapping, as ours are."""
    if not param_str:
        return {}
    try:
        options = load_yaml(param_str) if len(param_str) <= _LONGEST_PARAM_STR else None
    except InputError:
        options = None
    if not isinstance(options, dict):
        return {"param_str": param_str}
    return {name: str(value) for name, value in _flattened(options).items()}


def _flattened(fields: Mapping[str, Any], start: str = "") -> dict[str, Any]:
    flat = {}
    for name, value in fields.items():
        if isinstance(value, dict):
            flat.update(_flattened(value, f"{start}{name}."))
        else:
            flat[f"{start}{name}"] = value
    return flat


def _only(fields: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: fields.get(name) for name in names}


def _mapping(value: Any) -> dict[str, Any]:
    return dict(value) if isinstance(value, dict) else {}
