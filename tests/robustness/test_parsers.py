"""Seeded properties of the parsers that we wrote."""

import csv
import io
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format
from hypothesis import given
from hypothesis import strategies as st

from caffe.proto import caffe_pb2
from caffe_layers.data.faces import FaceOptions
from caffe_layers.options import format_options, parse_options
from face_eval import fusion
from face_eval.protocols.ijba_files import read_comparisons
from face_eval.verification.pairs import read_pairs
from face_io.datasets.keypoint_sources import open_keypoints
from face_io.errors import InputError
from face_io.labels.tasks import find_task
from face_io.lists.label_table import LabelTable
from face_io.lists.list_files import read_list
from face_io.people import person_key
from face_io.text.landmarks import Hints
from face_io.writing.journal import Journal
from facecaffe.nets.outline import outline

WORD = st.text("abXYéßж李-_'", min_size=1, max_size=5).map("q{}".format)
NAME = st.lists(WORD, min_size=1, max_size=2).map(" ".join)
PATH = st.builds("{}/{}{}".format, NAME, NAME, st.sampled_from([".jpg", ".PNG"]))
FORM = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t"),
        "end": st.sampled_from(["\n", "\r\n", "\r", "\n\n", "\r\n \r\n"]),
        "start": st.sampled_from(["", "\ufeff", "\n", "Faces of the study\n"]),
        "slash": st.sampled_from("/\\"),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
)
PIECES = [
    "a/b.jpg",
    "path",
    "image",
    "pose",
    "nose_x",
    "nose_y",
    "1",
    "0",
    "-1",
    "2.5",
    "1e999",
    "nan",
    "٣",
    "²",
]
JUNK = st.lists(st.sampled_from([*PIECES, *' ,;\t\n"#\\{}[]:<>()', "\n"]), max_size=40).map("".join)


@contextmanager
def file_of(text):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "file").write_bytes(text.encode())
        yield Path(folder, "file")


def saved(rows, form):
    text = io.StringIO()
    cells = ([str(cell).replace("/", form["slash"]) for cell in row] for row in rows)
    csv.writer(text, delimiter=form["separator"], quoting=form["quoting"]).writerows(cells)
    return file_of(form["start"] + text.getvalue().replace("\r\n", form["end"]))


@given(
    st.lists(st.tuples(PATH, st.integers(0, 10**6)), min_size=1, max_size=5), FORM, st.booleans()
)
def test_a_list_survives_any_form(rows, form, header):
    with saved([("path", "label")] * header + rows, form) as file:
        found = read_list(file, file.parent)
    assert list(zip(found.paths, found.written_labels()[found.labels])) == rows


@given(st.lists(st.tuples(PATH, PATH), min_size=5, max_size=5), FORM, st.booleans())
def test_pairs_survive_any_form(pairs, form, header):
    rows = [(*pair, same) for pair in pairs for same in (0, 1)]
    with saved([("first", "second", "same")] * header + rows, form) as file:
        found = read_pairs(file)
    assert [
        (found.images[a], found.images[b], s) for (a, b), s in zip(found.members, found.same)
    ] == rows


@given(
    st.dictionaries(
        PATH, st.lists(st.integers(-400, 4000), min_size=10, max_size=10), min_size=1, max_size=3
    ),
    FORM,
)
def test_landmarks_survive_any_form(marks, form):
    with saved([(path, *np.divide(values, 4)) for path, values in marks.items()], form) as file:
        found = Hints(file)
    assert {path: (4 * found.get(path).values[:10]).tolist() for path in found.rows} == marks


@given(
    st.lists(st.tuples(PATH, NAME), min_size=1, max_size=5, unique_by=lambda r: person_key(r[1])),
    FORM,
)
def test_a_table_survives_any_form(rows, form):
    with saved([("Path", "Person"), *rows], form) as file:
        found = LabelTable(file)
    assert list(zip(found.paths, found.people())) == rows


READERS = {
    "list": lambda file: read_list(file, file.parent),
    "pairs": read_pairs,
    "landmarks": Hints,
    "task": lambda file: find_task([table := LabelTable(file)], "pose", None).labels(table),
    "keypoints": open_keypoints,
    "comparisons": read_comparisons,
    "prototxt": lambda file: outline(file.read_text(), file),
    "options": lambda file: parse_options(file.read_text(), FaceOptions),
    "fusion": lambda file: fusion.parse(file.read_text()),
}


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("reader", READERS)
@given(st.sampled_from(["", "path,pose\n", "image;nose_x;nose_y\n"]), JUNK)
def test_junk_is_read_or_refused_with_a_message(reader, header, text):
    with file_of(header + text) as file, suppress(InputError):
        READERS[reader](file)


@given(st.text(min_size=1), st.floats(1e-9, 1e9))
def test_options_read_back(source, scale):
    found = parse_options(format_options(source=source, batch_size=1, scale=scale), FaceOptions)
    assert (found.source, found.scale) == (source, scale)


@given(
    st.lists(st.tuples(st.text(), st.lists(st.floats(-9, 9, width=32))), max_size=4), st.booleans()
)
def test_an_outline_keeps_what_protobuf_wrote(layers, one_line):
    net = caffe_pb2.NetParameter(layer=[{"name": name, "loss_weight": w} for name, w in layers])
    text = text_format.MessageToString(
        net, as_one_line=one_line, use_short_repeated_primitives=True
    )
    assert text_format.Parse(outline(text, Path()).content(), caffe_pb2.NetParameter()) == net


@given(st.lists(st.integers(0, 50), max_size=4), st.integers(0, 1500))
def test_a_journal_cut_anywhere_keeps_its_whole_entries(sizes, cut):
    with file_of("") as file:
        journal, kept = Journal(file), []
        for size in sizes:
            journal.append([np.arange(size)])
            kept += [size] * (file.stat().st_size <= cut)
        file.write_bytes(file.read_bytes()[:cut])
        assert [len(array) for (array,) in journal] == kept
        journal.append([np.arange(7)])
        assert [len(array) for (array,) in journal] == [*kept, 7]
