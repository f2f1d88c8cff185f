"""Getting public data and models."""

import os
from typing import TYPE_CHECKING, Any, Optional

from typing_extensions import Annotated

from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import INPUT, Kind, Output, one_of

if TYPE_CHECKING:
    from data_prep.downloads import Download


def _path_or_url(value: Any) -> str:
    INPUT.convert(value)  # The check fits a URL too, but the Path would lose one of its slashes.
    return os.path.expanduser(os.fsdecode(value))


PackageName = Annotated[str, one_of(["models", "mobilefacenet", "yunet", "mtcnn", "lfw"])]
PathOrUrl = Annotated[str, Kind("a file, a folder or a URL", _path_or_url, "StrPath")]


@command
def download(
    what: PackageName = "models",
    folder: Optional[Output] = None,
    *,
    from_: Optional[PathOrUrl] = None,
    force: bool = False,
    progress: bool = False,
) -> "Download":
    """Download trained models or LFW, and check each file's SHA-256.

    The terms of use are shown first. A file that is there already is not fetched again, and
    a transfer that was cut off goes on.

    Args:
        what: models gets the two that are used unless you name others: mobilefacenet, which
            recognises faces, and yunet, which finds them. mtcnn is another detector, and lfw has
            LFW's photos and pairs.
        folder: The folder to put the files in. Without it, models go where they are looked up by
            name: into $FACECAFFE_MODELS, or else into your cache folder.
        from_: A copy that you have: a file or a folder, here or at a URL. Files that it lacks
            come from their public addresses, unless it is a folder at a URL.
        force: Replace files that differ from the published ones. They are kept as NAME.kept1.

    Example:
        >>> model = facecaffe.download("mobilefacenet", "data/mobilefacenet")  # doctest: +SKIP
        >>> model.deploy.name, model.weights.name  # doctest: +SKIP
        ('deploy.prototxt', 'mobilefacenet.caffemodel')
    """
    from facecaffe.nets.published_model import download_named

    return download_named(what, folder, from_, force)
