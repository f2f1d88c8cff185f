"""draw_net: a picture of a net."""

from __future__ import annotations

from caffe import draw
from caffe.cli.gflags import Parser
from caffe.cli.programs import output
from caffe.errors import CaffeError
from caffe.formats import prototxt
from caffe.proto.caffe_pb2 import Phase


def draw_net(words: list[str]) -> None:
    """Draw a net's layers and blobs. The ending of IMAGE gives its type."""
    parser = Parser("draw_net", "[flags] NET IMAGE", draw_net.__doc__)
    parser.add_argument("net")
    parser.add_argument("image")
    parser.flag("rankdir", "(default: LR)", choices=["LR", "RL", "TB", "BT"], default="LR")
    parser.flag("phase", "(default: ALL)", choices=["TRAIN", "TEST", "ALL"], default="ALL")
    parser.switch("display_lrm", "show each layer's lr_mult")
    flags = parser.start(words)
    output.require_apart(flags.image, flags.net)
    net = prototxt.read_net(flags.net)
    phase = None if flags.phase == "ALL" else Phase.Value(flags.phase)
    print(f"Drawing net to {flags.image}")
    try:
        draw.draw_net_to_file(net, flags.image, flags.rankdir, phase, bool(flags.display_lrm))
    except (ImportError, OSError) as error:
        raise CaffeError(f"cannot draw {flags.image}: {error}") from None
