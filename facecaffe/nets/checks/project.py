"""Checks each solver and net in a folder, and their Python layers. None of its code runs."""

from __future__ import annotations

import os
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, Sequence

from google.protobuf import text_format

import caffe
from caffe.proto import caffe_pb2
from face_io import calls
from face_io.errors import ArgumentError, InputError, first_few
from face_io.models import prototxt
from face_io.models.extras import is_engine
from face_io.models.trial import require_buildable
from face_io.pixels.images import Shape
from facecaffe.nets.checks.layer_modules import LayerModules
from facecaffe.nets.checks.report import CheckReport
from facecaffe.nets.convert.conversion import conversion_of
from facecaffe.nets.convert.harmless import without_browser_leftover
from facecaffe.nets.instance import Instance, buildable_definition
from facecaffe.nets.outline import Field, outline
from facecaffe.nets.problems import CheckedFile, FileKind, NetCheck, NetProblem

_NET_FIELDS = ("net", "train_net", "test_net")
_SOLVER_FIELDS = (*_NET_FIELDS, "base_lr", "lr_policy", "max_iter")
_DATA_BLOCKS = ("data_param", "image_data_param", "hdf5_data_param")


def check_project(folder: Path, weights_file: Path | None, image: Shape | None) -> NetCheck:
    """`image` is the images' shape, where the data is not at hand."""
    if weights_file:
        raise ArgumentError(f"{calls.option('weights')} goes with one solver or net, not a folder")
    prototxts, sources = _project_files(Path(os.path.abspath(folder)))
    if not prototxts:
        raise InputError(f"{folder} has no .prototxt files, at any depth")
    report = _ProjectReport(Path(os.path.abspath(folder)), LayerModules(sources), image)
    return report.check_all(prototxts)


def _project_files(folder: Path) -> tuple[list[Path], list[Path]]:
    """The prototxts and the Python files, outside hidden folders and virtual environments."""
    prototxts = []
    sources = []
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if name[0] != "." and name != "site-packages"]
        prototxts += [Path(parent, name) for name in names if name.lower().endswith(".prototxt")]
        sources += [Path(parent, name) for name in names if name.endswith(".py")]
    return sorted(prototxts), sorted(filter(Path.is_file, sources))


class _ProjectReport(CheckReport):
    """What would stop the check of one file is only a problem here, so that the rest go on."""

    def __init__(self, folder: Path, modules: LayerModules, image: Shape | None) -> None:
        super().__init__(image=image)
        self._folder = folder
        self._modules = modules
        self._kinds: dict[Path, FileKind] = {}
        self._unbuilt: set[Path] = set()

    def check_all(self, prototxts: Sequence[Path]) -> NetCheck:
        """Solvers come first, since they say how their nets are used."""
        trees = {path: self._read(path) for path in prototxts}
        for kind in ("solver", "net"):
            for path, tree in trees.items():
                if _kind_of(tree) == kind and path not in self._kinds:
                    self._check_file(path, tree)
        for path, tree in trees.items():
            self._kinds.setdefault(path, _kind_of(tree))
        for path, problems in self._modules.problems.items():
            self._kinds[path] = "module"
            self.problems += problems
        if self._unbuilt:
            self.notes.append(
                f"Shapes are unchecked in {first_few([str(net) for net in sorted(self._unbuilt)])}"
                ", since building them would run the project's Python layers. For that, give "
                "check_net one of them, or its solver."
            )
        counts = Counter(problem.file for problem in self.problems)
        kinds = sorted(self._kinds.items())
        return self.result([CheckedFile(path, kind, counts[path]) for path, kind in kinds])

    def _read(self, path: Path) -> Field:
        """The file's outline, which is empty if it has none."""
        try:
            return outline(without_browser_leftover(prototxt.read_text(path)), path)
        except (InputError, OSError) as error:
            self._add(NetProblem("unreadable", str(error), path))
            return Field("")

    def _check_file(self, path: Path, tree: Field) -> None:
        self._kinds[path] = _kind_of(tree)
        if tree.has("net_param") or tree.has("train_net_param"):
            self.notes.append(f"{path} has its net written inside it, and is unchecked.")
            return
        if self._kinds[path] == "net" and not self._admit_net(path):
            return
        if self._kinds[path] == "solver" and not self._admit_solver(path, tree):
            return
        self._use_weights(None)
        try:
            with _working_in(self._start_of_paths(path, tree)):
                self.check(path)
        except (InputError, OSError) as error:
            self._add(NetProblem("unreadable", str(error), path))

    def _start_of_paths(self, path: Path, tree: Field) -> Path:
        """The nearest folder above the file from which its paths lead somewhere."""
        named = [field.unquoted() for name in _NET_FIELDS for field in tree.find_all(name)]
        for layer in [*tree.find_all("layer"), *tree.find_all("layers")]:
            named += [layer.inner(block).value_of("source") for block in _DATA_BLOCKS]
        relative = [name for name in named if name and not os.path.isabs(name)]
        for folder in [*path.parents, Path.cwd()]:
            if any(os.path.exists(folder / name) for name in relative):
                return folder
        return self._folder

    def _check_net_of(self, solver: Path, net: str, phases: Sequence[int]) -> Instance | None:
        path = Path(os.path.abspath(net))
        if not os.path.isfile(path):
            message = f"{solver}: its net {net} is not in or above its folder. Correct the path."
            self._add(NetProblem("missing_net", message, solver))
            return None
        self._kinds[path] = "net"
        return self._check_net(path, phases) if self._admit_net(path) else None

    def _admit_solver(self, path: Path, tree: Field) -> bool:
        """Return whether this Caffe knows all its fields. No command converts a solver."""
        known = caffe_pb2.SolverParameter.DESCRIPTOR.fields_by_name
        unknown = [field for field in tree.children if field.name not in known]
        if unknown:
            names = ", ".join(f"{field.name} (line {field.line})" for field in unknown)
            message = (
                f"{path} has settings that this Caffe lacks: {names}. Remove those that your "
                "training can do without."
            )
            self._add(NetProblem("unreadable", message, path, unknown[0].line))
        return not unknown

    def _admit_net(self, path: Path) -> bool:
        """Check its Python layers, and return whether this Caffe knows all that it holds."""
        tree = self._read(path)
        for layer in _foreign_python_layers(tree):
            module = _module_of(layer)
            self._modules.check(module)
            if not self._modules.exists(module):
                name = layer.value_of("name")
                message = (
                    f"{path}, line {layer.line}: layer {name!r} needs the module {module!r}, "
                    "which is neither in the project nor installed."
                )
                self._add(NetProblem("missing_module", message, path, layer.line, name))
        try:
            prototxt.read_net(path)
        except (InputError, OSError) as error:
            if tree.children:  # Otherwise, reading it has found the problem already.
                self._add(_why_unknown(path, tree, error))
            return False
        return True

    def _build(self, path: Path, phase: int) -> Instance | None:
        # This goes by what Caffe itself would read, which may be spelled with escapes.
        layers = prototxt.read_net(path).layer
        modules = {layer.python_param.module for layer in layers if layer.type == "Python"}
        if modules - {"caffe_layers"}:
            self._unbuilt.add(path)
            return None
        if not is_engine() and not calls.current().in_python:  # From Python, building tries first.
            try:
                _try_building(path, phase, self._image)
            except InputError as error:
                self._explain_unbuilt(path, phase, error)
                return None
        return super()._build(path, phase)


def _kind_of(tree: Field) -> FileKind:
    if tree.has("layer") or tree.has("layers"):
        return "net"
    return "solver" if any(map(tree.has, _SOLVER_FIELDS)) else "other"


def _foreign_python_layers(net: Field) -> list[Field]:
    python = [layer for layer in net.find_all("layer") if layer.value_of("type") == "Python"]
    return [layer for layer in python if _module_of(layer) != "caffe_layers"]


def _module_of(layer: Field) -> str:
    return layer.inner("python_param").value_of("module")


def _why_unknown(path: Path, tree: Field, error: Exception) -> NetProblem:
    """Whether convert_prototxt would mend a net that this Caffe cannot read."""
    if not tree.has("layer"):
        return NetProblem("unreadable", str(error), path)
    try:
        conversion = conversion_of(path, None)
    except InputError as refusal:
        return NetProblem("unsupported", f"{path}: {refusal}", path)
    types = list(dict.fromkeys(change.old_type for change in conversion.changes))
    if not types and not conversion.notes:  # Only another Caffe has its layers.
        lacking = ", ".join(_lacking_types(tree))
        message = f"{path} has layers of type {lacking}, which only stock Caffe runs."
        return NetProblem("unsupported", message if lacking else str(error), path)
    what = f"its layers of type {', '.join(types)}" if types else "it"
    message = f"{path} was written for another Caffe. Run convert_prototxt, which mends {what}."
    return NetProblem("needs_conversion", message, path)


def _lacking_types(net: Field) -> list[str]:
    types = {layer.value_of("type") for layer in net.find_all("layer")}
    return sorted(types - set(caffe.layer_type_list()))


def _try_building(path: Path, phase: int, image: Shape | None) -> None:
    """Stock Caffe aborts on a bad net, which must not end the report on the others."""
    definition = buildable_definition(path, phase, image)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "net.prototxt")
        file.write_text(text_format.MessageToString(definition), "utf-8")
        require_buildable(file, phase, f"{path}: ")


@contextmanager
def _working_in(folder: Path) -> Iterator[None]:
    """Caffe takes a prototxt's paths from the working folder, and has no other way."""
    before = os.getcwd()
    search_path = sys.path
    sys.path = [os.path.abspath(entry) for entry in search_path]  # "" would lead to its modules.
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)
        sys.path = search_path
