"""Finds what in a layer's source was written for Python 2, or for the libraries of its time.

The source is only parsed, so none of it runs.
"""

from __future__ import annotations

import ast
import re
import warnings
from typing import Iterator, NamedTuple


class Outdated(NamedTuple):
    """One line that would fail."""

    line: int
    complaint: str  # It ends a sentence that starts with the line's place.


class _OldSyntax(NamedTuple):
    pattern: str
    stand_in: str  # Python 3 can parse this, and so go on to the rest of the file.
    complaint: str


_PRINTS = "has a print statement. Use print()."
_OLD_SYNTAX = [
    _OldSyntax(r"\bprint\b(?=\s*[^\s(>])", "_ = ", _PRINTS),
    _OldSyntax(r"(\bexcept\b.*),(\s*\w+\s*:)", r"\1 as \2", "has `except E, e`. Use `as e`."),
    _OldSyntax(r"\braise(\s+[\w.]+\s*,)", r"_ =\1", "has `raise E, text`. Use `raise E(text)`."),
    _OldSyntax(r"<>", "!=", "has <>. Use !=."),
    _OldSyntax(r"\b(\d+)L\b", r"\1", "has a number that ends in L. Leave the L out."),
    _OldSyntax(
        r"(?<![\w.])0+([1-7][0-7]*)\b(?!\.)", r"0o\1", "has an octal number. Start it with 0o."
    ),
    _OldSyntax(r"`([^`]+)`", r"repr(\1)", "has backquotes. Use repr()."),
    _OldSyntax(r"\bexec\b(?=\s*[^\s(])", "_ = ", "has an exec statement. Use exec()."),
    _OldSyntax(r"\bur(?=[\"'])", "r", "has a string that starts with ur. Leave the u out."),
]
_NAMES = {
    "basestring": "str",
    "execfile": "exec",
    "long": "int",
    "raw_input": "input",
    "reduce": "functools.reduce",
    "unichr": "chr",
    "unicode": "str",
    "xrange": "range",
}
_MODULES = {
    "ConfigParser": "configparser",
    "Queue": "queue",
    "StringIO": "io",
    "cPickle": "pickle",
    "cStringIO": "io",
    "thread": "threading",
    "urllib2": "urllib.request",
}
_METHODS = {"has_key": "`in`", "iteritems": "items", "iterkeys": "keys", "itervalues": "values"}
_ATTRIBUTES = {
    "itertools.imap": "map",
    "itertools.izip": "zip",
    "cv2.cv": "the names in cv2 itself",
    "misc.imread": "skimage.io.imread",
    "misc.imresize": "skimage.transform.resize",
    "misc.imsave": "skimage.io.imsave",
    "np.float": "float",
    "np.int": "int",
    "np.object": "object",
    "numpy.float": "float",
    "numpy.int": "int",
    "numpy.object": "object",
    "sys.maxint": "sys.maxsize",
    "time.clock": "time.perf_counter",
}
_ONCE_GAVE_LISTS = ("filter", "map", "zip", "items", "keys", "values")
_TAKE_WHOLE_NUMBERS = ("range", "xrange", "reshape", "add_blob", "zeros", "ones", "empty")


def parse_old(source: str) -> tuple[ast.Module | None, list[Outdated]]:
    """The source's tree, or None if it cannot be had, and its lines of Python 2 syntax."""
    lines = source.split("\n")
    found: list[Outdated] = []
    while True:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # Such as about an escape in one of its strings.
                return ast.parse("\n".join(lines)), found
        except TabError as error:
            found.append(Outdated(error.lineno or 1, "mixes tabs and spaces. Use only spaces."))
            lines = [line.expandtabs() for line in lines]  # That is how Python 2 read them.
        except (SyntaxError, ValueError, RecursionError) as error:
            number = min(getattr(error, "lineno", None) or 1, len(lines))
            matching = [old for old in _OLD_SYNTAX if re.search(old.pattern, lines[number - 1])]
            if not matching:
                reason = getattr(error, "msg", error)
                complaint = f"is not Python 3 ({reason}), so the rest of the file is unchecked."
                return None, [*found, Outdated(number, complaint)]
            old = matching[0]
            found.append(Outdated(number, old.complaint))
            lines[number - 1] = re.sub(old.pattern, old.stand_in, lines[number - 1])


def outdated_uses(tree: ast.Module) -> Iterator[Outdated]:
    """What parses, but fails when it runs."""
    own_names = _bound_names(tree)
    divides_as_now = "division" in own_names  # It is imported from __future__.
    ranges = _only_ranges(tree)
    for node in unguarded_nodes(tree):
        complaints = [_gone(node, own_names), _no_list(node), _no_loader(node), _prints(node)]
        complaints.append(_shuffles_range(node, ranges))
        if not divides_as_now:
            complaints.append(_fraction(node))
        yield from (Outdated(getattr(node, "lineno", 1), text) for text in complaints if text)


def unguarded_nodes(tree: ast.AST) -> Iterator[ast.AST]:
    """All nodes but those in code that allows for both Pythons, or runs only as a script."""
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if not _is_guard(node):
            yield node
            waiting.extend(ast.iter_child_nodes(node))


def _is_guard(node: ast.AST) -> bool:
    if isinstance(node, ast.If):
        return bool(re.search("version|PY2|PY3|__main__", ast.dump(node.test)))
    if isinstance(node, ast.Try):
        caught = "".join(ast.dump(handler.type) for handler in node.handlers if handler.type)
        only_imports = all(isinstance(step, (ast.Import, ast.ImportFrom)) for step in node.body)
        return only_imports or bool(re.search("ImportError|NameError", caught))
    return False


def _bound_names(tree: ast.Module) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            names.add(node.name)
    return names


def imported_by(node: ast.AST) -> list[str]:
    """The modules that it imports by their full names, if it is an import."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom) and node.module and not node.level:
        return [node.module]
    return []


def _gone(node: ast.AST, own_names: set[str]) -> str | None:
    old = new = None
    if isinstance(node, ast.Name) and node.id not in own_names:
        old, new = node.id, _NAMES.get(node.id)
    elif isinstance(node, ast.Attribute):
        owner = _last_name(node.value)
        if node.attr in _METHODS and owner != "six" and node.attr not in own_names:
            old, new = node.attr, _METHODS[node.attr]
        else:
            old = f"{owner}.{node.attr}"
            new = _ATTRIBUTES.get(old)
    elif isinstance(node, ast.ImportFrom) and node.module:
        for alias in node.names:
            name = f"{node.module.split('.')[-1]}.{alias.name}"
            if name in _ATTRIBUTES:
                old, new = name, _ATTRIBUTES[name]
    for module in imported_by(node):
        if module in _MODULES:
            old, new = module, _MODULES[module]
    return f"uses {old}, which no longer exists. Use {new}." if new else None


def _prints(node: ast.AST) -> str | None:
    """Python 3 reads `print >>file, x` as a shift."""
    return _PRINTS if isinstance(node, ast.BinOp) and _last_name(node.left) == "print" else None


def _no_list(node: ast.AST) -> str | None:
    if isinstance(node, ast.Subscript) and _called(node.value) in _ONCE_GAVE_LISTS:
        return f"indexes {_called(node.value)}(), which no longer gives a list. Put it in list()."
    return None


def _only_ranges(tree: ast.Module) -> set[str]:
    """The variables and attributes to which nothing but a range is ever assigned."""
    ranges: set[str] = set()
    others: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign):
            kind = ranges if _called(node.value) == "range" else others
            kind.update(map(_last_name, node.targets))
    return ranges - others - {""}


def _shuffles_range(node: ast.AST, ranges: set[str]) -> str | None:
    if not isinstance(node, ast.Call) or _called(node) != "shuffle":
        return None
    if any(_last_name(given) in ranges for given in node.args):
        return "shuffles a range, which is no longer a list. Put range() in list()."
    return None


def _no_loader(node: ast.AST) -> str | None:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        is_load = (_last_name(node.func.value), node.func.attr) == ("yaml", "load")
        if is_load and len(node.args) + len(node.keywords) == 1:
            return "calls yaml.load with no Loader, which PyYAML 6 refuses. Use yaml.safe_load."
    return None


def _fraction(node: ast.AST) -> str | None:
    """Python 2 rounded the quotient of two integers down."""
    numbers: list[ast.AST | None]
    if isinstance(node, ast.Subscript):  # Before Python 3.9, a slice has no line of its own.
        slices = [part for part in ast.walk(node.slice) if isinstance(part, ast.Slice)]
        numbers = [end for part in slices for end in (part.lower, part.upper, part.step)]
    elif isinstance(node, ast.Call) and _called(node) in _TAKE_WHOLE_NUMBERS:
        starts_with_array = _called(node) == "reshape" and _is_numpy(node.func)
        numbers = list(node.args[1:] if starts_with_array else node.args)
    else:
        return None
    if any(map(_has_division, numbers)):
        return "divides with / where a whole number is needed. Use //."
    return None


def _has_division(node: ast.AST | None) -> bool:
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, ast.Div) or _has_division(node.left) or _has_division(node.right)
    return isinstance(node, (ast.Tuple, ast.List)) and any(map(_has_division, node.elts))


def _is_numpy(function: ast.AST) -> bool:
    return isinstance(function, ast.Attribute) and _last_name(function.value) in ("np", "numpy")


def _called(node: ast.AST) -> str:
    return _last_name(node.func) if isinstance(node, ast.Call) else ""


def _last_name(node: ast.AST) -> str:
    """That is "c" for `a.b.c`."""
    return getattr(node, "id", "") or getattr(node, "attr", "")
