"""MobileFaceNet (Chen et al. 2018)."""

from __future__ import annotations

from caffe import layers as L
from caffe import params as P
from face_io.pixels.images import Shape
from facecaffe.training.backbones.parts import UNDECAYED, XAVIER, NetSpec, Top, normalised

# Expansion, channels, blocks, and the first block's stride.
_STAGES = [(2, 64, 5, 2), (4, 128, 1, 2), (2, 128, 6, 1), (4, 128, 1, 2), (2, 128, 2, 1)]


def mobilefacenet(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    def unit(name: str, x: Top, channels: int, linear: bool = False, **options: int) -> Top:
        if "group" in options:  # cuDNN is very slow with many groups.
            options["engine"] = P.Convolution.CAFFE
        x = L.Convolution(x, num_output=channels, bias_term=False, weight_filler=XAVIER, **options)
        x = normalised(net, name, x)
        if not linear:
            x = net[f"{name}/relu"] = L.PReLU(x, param=[UNDECAYED], in_place=True)
        return x

    x = unit("stem", x, 64, kernel_size=3, pad=1, stride=2)
    x, width = unit("stem_dw", x, 64, kernel_size=3, pad=1, group=64), 64
    for stage, (expansion, channels, blocks, first_stride) in enumerate(_STAGES, 1):
        for block, stride in enumerate([first_stride] + [1] * (blocks - 1), 1):
            name, inner = f"block{stage}_{block}", expansion * width
            y = unit(f"{name}_expand", x, inner, kernel_size=1)
            y = unit(f"{name}_dw", y, inner, kernel_size=3, pad=1, stride=stride, group=inner)
            y = unit(f"{name}_project", y, channels, linear=True, kernel_size=1)
            if stride == 1:
                y = net[f"{name}_sum"] = L.Eltwise(x, y)
            x, width = y, channels
    x = unit("head", x, 512, kernel_size=1)
    whole = {"kernel_h": -(-shape[1] // 16), "kernel_w": -(-shape[2] // 16)}
    x = unit("head_dw", x, 512, linear=True, group=512, **whole)
    return normalised(
        net, "head_fc", L.InnerProduct(x, num_output=size, bias_term=False, weight_filler=XAVIER)
    )
