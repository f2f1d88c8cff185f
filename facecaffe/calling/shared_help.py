"""The help for options that mean the same everywhere. A function's own docstring overrides it."""

# By the title of the section in which they are listed.
SHARED_HELP = {
    "The model": {
        "model": "A deploy prototxt, or the name or folder of a model: mobilefacenet if not given.",
        "weights": "The caffemodel, if `model` is a prototxt.",
        "detector": "What finds the faces: yunet, mtcnn, or the folder of either. It is yunet "
        "if not given.",
        "mtcnn": "The same as `detector`, with the folder of MTCNN's models.",
        "fitted": "A scorer from fit_scorer, which names its model. Only mobilefacenet needs none.",
        "aligned": "The images are aligned faces already, and need no detector.",
        "min_size": "The side of the smallest face to look for, in pixels. If not given, it "
        "follows each photo's size.",
        "images": "The folder of aligned faces.",
        "blob": "The feature blob, if it is not the net's one output.",
        "rgb": "Feed the net RGB in place of BGR.",
        "mean": "Subtracted from the pixels: one value, or one for each channel. Nets from "
        "make_prototxt carry their own; for others it is 127.5.",
        "scale": "Multiplies the pixels after the mean. Nets from make_prototxt carry their own; "
        "for others it is 1/128.",
        "patch": "Feed the net this part of each face, such as eyes.",
        "batch_size": "Images in one pass of the net: 8 if not given, or 128 on a GPU.",
    },
    "Running": {
        "precision": "bf16 is faster on processors that have it, and needs our own install.",
        "calibration": "For int8: a folder of aligned faces, on which the ranges of values are "
        "measured.",
        "runtime": "What runs the net. If not given, it is the fastest that gives the same "
        "features.",
        "frame_rate": "How many frames to take from each second of a video.",
        "gpu": "The number of the GPU to use in place of the CPU.",
        "workers": "The number of processes: one for each core if not given.",
        "shard": "Do one part of the job, such as the second of eight. merge_shards joins them.",
        "seed": "Fixes everything that is random.",
        "allow_overlap": "Go on though images or people that should be unseen were trained on.",
        "progress": "Show progress bars.",
    },
    "Output": {
        "json": "Also write the results to this JSON file.",
        "csv": "Also write the results' rows to this CSV file.",
        "force": "Replace existing output.",
    },
}
