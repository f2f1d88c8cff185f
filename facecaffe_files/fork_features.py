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
        "NormalizeBBox",
        "Permute",
        "PriorBox",
        "ROIPooling",
        "ReLU6",
        "ShuffleChannel",
        "SmoothL1Loss",
        "Upsample",
    }
)

# These options of Caffe's own layer types are rewritten or dropped. Each is a path from the layer.
MENDED_OPTIONS = frozenset(
    {
        "accuracy_param.min_is_better",
        "dropout_param.scale_train",
        "inner_product_param.normalize",
        "pooling_param.ceil_mode",
        "scale_param.max_value",
        "scale_param.min_value",
    }
)

# These only choose a library or an algorithm, or draw and save results, so they are dropped.
HARMLESS_OPTIONS = frozenset(
    {
        "convolution_param.conv_algos_override",
        "convolution_param.cudnn_convolution_algo_seeker",
        "detection_output_param.save_file",
        "detection_output_param.save_output_param",
        "detection_output_param.visualize",
        "detection_output_param.visualize_threshold",
        "engine",
    }
)

# These stand outside any layer, and are dropped likewise.
HARMLESS_NET_OPTIONS = frozenset({"engine", "mem_param"})


def is_weight_filler(block: str) -> bool:
    """Return whether a block of that name fills parameters. DummyData's fills its tops."""
    return block.endswith("filler") and block != "data_filler"


def is_mended_option(path: str) -> bool:
    """Return whether the converter mends the option at this path, which Caffe lacks.

    That includes any option of a filler, since trained weights replace what a filler gives.
    """
    *blocks, name = path.split(".")
    is_listed = path in MENDED_OPTIONS or path in HARMLESS_OPTIONS
    return is_listed or name == "engine" or any(map(is_weight_filler, blocks))
