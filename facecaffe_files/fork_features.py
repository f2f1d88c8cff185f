"""The one list of what forks of Caffe have added, and convert_prototxt mends.

The converter does the work, and the engine reads this list to tell its user whether that will help.
"""

from __future__ import annotations

# These layer types are rewritten, together with their own blocks of options.
MENDED_TYPES = frozenset(
    {
        "Axpy",
        "CenterLoss",
        "ChannelScale",
        "ConvolutionDepthwise",
        "DepthwiseConvolution",
        "DetectionOutput",
        "Flip",
        "Interp",
        "LabelSpecificAdd",
        "MarginInnerProduct",
        "Normalize",
        "Permute",
        "PriorBox",
        "ReLU6",
        "ShuffleChannel",
        "Upsample",
    }
)

# These options of Caffe's own layer types are rewritten or dropped. Each is a path from the layer.
MENDED_OPTIONS = frozenset(
    {
        "accuracy_param.min_is_better",
        "inner_product_param.normalize",
        "pooling_param.ceil_mode",
        "scale_param.max_value",
        "scale_param.min_value",
    }
)


def is_mended_option(path: str) -> bool:
    """Return whether the converter mends the option at this path, which Caffe lacks.

    That includes any option of a filler, since trained weights replace what a filler gives.
    """
    *blocks, _ = path.split(".")
    return path in MENDED_OPTIONS or any(block.endswith("filler") for block in blocks)
