import pytest

from caffe_layers.data.faces import FaceOptions
from caffe_layers.losses.triplet import TripletOptions
from caffe_layers.options import format_options, parse_options
from face_io.errors import InputError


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
        ("{mining: easy}", TripletOptions, "use one of semihard"),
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
