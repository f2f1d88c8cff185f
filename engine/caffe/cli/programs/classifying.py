"""classify: `caffe.Classifier` from the command line, with the flags of python/classify.py."""

from __future__ import annotations

from io import BytesIO
from pathlib import Path

import numpy as np

import caffe
from caffe.cli.gflags import Parser
from caffe.cli.programs import output
from caffe.errors import CaffeError


def _numbers(text: str) -> list[int] | None:
    return [int(word) for word in text.split(",")] if text else None


def _parser() -> Parser:
    parser = Parser("classify.py", "[flags] INPUT OUT", classify.__doc__)
    parser.add_argument("input")
    parser.add_argument("out")
    flag = parser.flag
    flag("model_def", "the net's prototxt", required=True)
    flag("pretrained_model", "its caffemodel", required=True)
    # Caffe's default is the ImageNet mean, without which the scores would quietly differ.
    flag("mean_file", "a .npy file of channels x height x width, or '' for none", required=True)
    flag(
        "images_dim",
        "the size before cropping (default: 256,256)",
        type=_numbers,
        default="256,256",
    )
    flag("raw_scale", "the factor before the mean (default: 255)", type=float, default=255)
    flag("input_scale", "the factor after the mean", type=float)
    flag("channel_swap", "(default: 2,1,0, which gives BGR)", type=_numbers, default="2,1,0")
    flag("ext", "the ending of a folder's images (default: jpg)", default="jpg")
    parser.switch("center_only", "use the centre crop, and not the mean over ten crops")
    parser.switch("gpu", "run on the GPU")
    return parser


def _read_images(source: Path, ending: str) -> list[np.ndarray]:
    if source.suffix == ".npy":
        return list(np.load(source))
    paths = sorted(source.glob(f"*.{ending}")) if source.is_dir() else [source]
    if not paths:
        raise CaffeError(f"{source} has no .{ending} files. Give their ending with -ext.")
    return [caffe.io.load_image(str(path)) for path in paths]


def classify(words: list[str]) -> None:
    """Save a net's scores in OUT, a .npy file with a row for each image.

    INPUT is an image, a .npy file of images, or a folder, whose images are taken by name.
    """
    flags = _parser().start(words)
    out = flags.out.removesuffix(".npy") + ".npy"
    for source in (flags.input, flags.mean_file):
        output.require_apart(out, source)
    if flags.gpu:
        caffe.set_mode_gpu()
    try:
        images = _read_images(Path(flags.input).expanduser(), flags.ext)
        net = caffe.Classifier(
            flags.model_def,
            flags.pretrained_model,
            image_dims=flags.images_dim,
            mean=np.load(flags.mean_file) if flags.mean_file else None,
            input_scale=flags.input_scale,
            raw_scale=flags.raw_scale,
            channel_swap=flags.channel_swap,
        )
        scores = net.predict(images, oversample=not flags.center_only)
    except (OSError, ValueError) as error:
        raise CaffeError(f"cannot classify {flags.input}: {error}") from None
    content = BytesIO()
    np.save(content, scores)
    output.write(out, content.getvalue())
    print(f"Saved the scores of {len(images)} images in {out}")
