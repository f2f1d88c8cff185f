import numpy as np
import pytest

import caffe
from caffe_layers.data.faces import FaceOptions
from caffe_layers.losses.triplet import TripletOptions
from caffe_layers.options import format_options, parse_options
from face_io.errors import InputError
from face_io.labels.tasks import Task
from face_io.mappings import as_builtins
from face_io.placing.jitter import Jitter
from tests.support.gradients import our_layer
from tests.support.pycaffe import net_over


def test_options_as_people_type_them():
    options = parse_options(
        "source: a b\nbatch_size: 4\nscale: 1e-2\nmean: 5\njitter: {shift: 0.1}", FaceOptions
    )
    assert (options.source, options.scale, options.mean) == ("a b", 0.01, (5,))
    assert options.jitter.shift == 0.1
    assert parse_options("{'margin': 1}", TripletOptions) == TripletOptions(margin=1)


@pytest.mark.parametrize("path", ["123", "a: {b}, 'c' #d", 'quo"te\\', "données/顔", "no"])
def test_any_path_stays_text(path):
    assert parse_options(format_options(source=path, batch_size=1), FaceOptions).source == path


@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        ("{margn: 1}", TripletOptions, "unknown key 'margn'; its keys are margin, mining"),
        ("{margin: wide}", TripletOptions, "margin is 'wide', but must be a number"),
        ("{margin: .nan}", TripletOptions, "must be a number"),
        ("{margin: .inf}", TripletOptions, "margin is inf, but must be a number"),
        ("{margin: true}", TripletOptions, "margin is True, but must be a number"),
        ("{mining: easy}", TripletOptions, "mining is 'easy'; use one of semihard"),
        ("{source: 7, batch_size: 1}", FaceOptions, "source is 7, but must be text"),
        ("{source: a, batch_size: '4'}", FaceOptions, "batch_size is '4', but must be a whole"),
        ("{source: a, batch_size: 4, flip: 1}", FaceOptions, "flip is 1, but must be true or"),
        ("{source: a, batch_size: 4, mean: [1, x]}", FaceOptions, "mean is 'x', but must be a"),
        ("{source: a, batch_size: 4, jitter: {x: 1}}", FaceOptions, "jitter has the unknown key"),
        ("{source: a, batch_size: 3, pairs: true}", FaceOptions, "is 3, no multiple of 2"),
        ("{source: a, batch_size: 4, images_per_person: 3}", FaceOptions, "no multiple of 3"),
        ("{source: a, batch_size: 4, pairs: true, balance: 3}", FaceOptions, "give only one of"),
        ("{source: a, batch_size: 4, random_negatives: 1}", FaceOptions, "needs images_per_person"),
        ("{source: a, batch_size: 4, member: 1}", FaceOptions, "member needs balance"),
        ("0.2", TripletOptions, "must be a mapping"),
        ("{margin: 1", TripletOptions, "is not YAML"),
        ("{source: a}", FaceOptions, "needs the key 'batch_size'"),
        ("{source: a, batch_size: true}", FaceOptions, "must be a whole number"),
        ("{source: a, batch_size: 0}", FaceOptions, "must be 1 or more"),
        ("{source: a, batch_size: 1, jitter: {scale: 2}}", FaceOptions, "jitter's scale is 2"),
    ],
)
def test_bad_options_are_named(text, kind, message):
    with pytest.raises(InputError, match=message):
        parse_options(text, kind)


def test_a_number_too_large_for_a_float_on_either_caffes_msgspec(any_caffe):
    code = "from face_io.mappings import convert; convert(10**400, float, 'margin')"
    last_line = any_caffe.run("python", "-c", code, check=False).stderr.splitlines()[-1]
    assert last_line.startswith("face_io.errors.InputError: margin is 1000")


def test_options_come_back_as_they_were_written():
    task = Task("pose", ("left", "right"), mirror=(1, 0))
    options = FaceOptions("a", 4, jitter=Jitter(shift=0.1), labels="t.csv", tasks=(task,))
    text = format_options(**as_builtins(options))
    assert "flip" not in text
    assert parse_options(text, FaceOptions) == options


@pytest.mark.parametrize(
    ("bottoms", "tops", "message"),
    [
        ("x x", "y", r"has 2 bottoms, but takes \['x'\]$"),
        ("x", "a b c", r"has 3 tops, but takes \['y'\], then any of \['norms'\]"),
        ("x", "", "has 0 tops"),
    ],
)
def test_a_wrong_number_of_blobs_is_named(bottoms, tops, message):
    with pytest.raises(caffe.CaffeError, match=message):
        net_over(our_layer("L2Normalize", "", bottoms, tops), {"x": np.ones((1, 2))})
