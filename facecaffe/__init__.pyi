# `make reference` writes this file from facecaffe/api.
import os
from typing import Any, Callable, Iterable, Literal, Mapping, Sequence, Union

from numpy.typing import ArrayLike

from data_prep.alignment.results import AlignedFaces as AlignedFaces
from data_prep.building.results import BuiltFaces as BuiltFaces
from data_prep.building.results import BuiltKeypoints as BuiltKeypoints
from data_prep.cropping import CroppedPatches as CroppedPatches
from data_prep.downloads import Download as Download
from data_prep.downloads import DownloadedFile as DownloadedFile
from data_prep.importers.job import ImportedSet as ImportedSet
from data_prep.lists.excluding import Exclusion as Exclusion
from data_prep.lists.jobs import BalancedLists as BalancedLists
from data_prep.lists.jobs import SplitLists as SplitLists
from data_prep.lists.jobs import WrittenList as WrittenList
from data_prep.lists.making import DroppedPeople as DroppedPeople
from data_prep.lists.making import MadeList as MadeList
from data_prep.lists.making import MergedSources as MergedSources
from data_prep.lists.pairing import MadePairs as MadePairs
from data_prep.offline_jitter import JitteredFaces as JitteredFaces
from face_eval.embeddings import Embeddings as Embeddings
from face_eval.energy import EnergyProfile as EnergyProfile
from face_eval.matcher import OperatingPoint as OperatingPoint
from face_eval.matcher_fitting import FittedScorer as FittedScorer
from face_eval.megaface.devkit import BinConversion as BinConversion
from face_eval.megaface.results import MegaFaceScores as MegaFaceScores
from face_eval.protocols.identification import GalleryScores as GalleryScores
from face_eval.protocols.ijba import IjbaScores as IjbaScores
from face_eval.verification.results import CfpScores as CfpScores
from face_eval.verification.results import VerificationScores as VerificationScores
from face_io.errors import ArgumentError as ArgumentError
from face_io.errors import Error as Error
from face_io.errors import FileError as FileError
from face_io.errors import InputError as InputError
from face_io.errors import MissingFile as MissingFile
from face_io.errors import NoUsableFace as NoUsableFace
from face_io.errors import OutOfMemory as OutOfMemory
from face_io.errors import OutputExists as OutputExists
from face_io.errors import OverlapError as OverlapError
from face_io.merged_shards import MergedShards as MergedShards
from face_io.results import Result as Result
from facecaffe.nets.convert.conversion import ConvertedNet as ConvertedNet
from facecaffe.nets.convert.conversion import LayerChange as LayerChange
from facecaffe.nets.log_plot import LogCurve as LogCurve
from facecaffe.nets.log_plot import LogPlot as LogPlot
from facecaffe.nets.onnx_export.result import Int8Record as Int8Record
from facecaffe.nets.onnx_export.result import OnnxModel as OnnxModel
from facecaffe.nets.problems import CaffeInUse as CaffeInUse
from facecaffe.nets.problems import CheckedFile as CheckedFile
from facecaffe.nets.problems import NetCheck as NetCheck
from facecaffe.nets.problems import NetProblem as NetProblem
from facecaffe.nets.problems import WeightsUse as WeightsUse
from facecaffe.nets.summary import LayerSummary as LayerSummary
from facecaffe.nets.summary import NetSummary as NetSummary
from facecaffe.recognition.albums.folders import FolderAgreement as FolderAgreement
from facecaffe.recognition.albums.results import PhotoClusters as PhotoClusters
from facecaffe.recognition.cleaning.results import CleanedFaces as CleanedFaces
from facecaffe.recognition.feature_job import ExtractedFeatures as ExtractedFeatures
from facecaffe.recognition.galleries.gallery import Gallery as Gallery
from facecaffe.recognition.galleries.identifying import IdentifiedPhotos as IdentifiedPhotos
from facecaffe.recognition.galleries.results import GalleryFaces as GalleryFaces
from facecaffe.recognition.galleries.searching import Match as Match
from facecaffe.recognition.photos.face import Box as Box
from facecaffe.recognition.photos.face import Face as Face
from facecaffe.recognition.photos.recognizer import Recognizer as Recognizer
from facecaffe.recognition.photos.sightings import Appearance as Appearance
from facecaffe.recognition.photos.sightings import Sighting as Sighting
from facecaffe.recognition.photos.verifying import PhotoMatch as PhotoMatch
from facecaffe.recognition.prediction.class_scores import TaskScore as TaskScore
from facecaffe.recognition.prediction.classes import PredictedClasses as PredictedClasses
from facecaffe.recognition.prediction.keypoint_job import PredictedKeypoints as PredictedKeypoints
from facecaffe.recognition.runner import ModelSetup as ModelSetup
from facecaffe.training.contact_sheet import ContactSheet as ContactSheet
from facecaffe.training.deepid2.results import DeepId2System as DeepId2System
from facecaffe.training.driver.results import TrainingCheck as TrainingCheck
from facecaffe.training.driver.results import TrainingRun as TrainingRun
from facecaffe.training.driver.results import TrainingStep as TrainingStep
from facecaffe.training.runs.comparison import RunComparison as RunComparison
from facecaffe.training.starting.demo import DemoRun as DemoRun
from facecaffe.training.starting.self_check import CaffeInstallation as CaffeInstallation
from facecaffe.training.tailoring.results import ClassTally as ClassTally
from facecaffe.training.tailoring.results import Recipe as Recipe

StrPath = Union[str, os.PathLike[str]]

def demo(
    *,
    faces: StrPath | None = None,
    out: StrPath = 'demo',
    max_iter: int = 500,
    progress: bool = False,
) -> DemoRun:
    r"""Build, train and evaluate in about a minute, on drawn faces or on your own.

    It holds some people out, trains the small net with center loss on the others, and scores
    pairs of those held out. Each step is shown as the command that does it.

    Args:
        faces: A folder per person. Without it, synthetic faces are drawn.
        out: The folder for all that it writes, which is made anew each time.
        max_iter: The number of training steps.

    Running:
        progress: Show progress bars.

    Example:
        >>> tried = facecaffe.demo(faces="faces", max_iter=3)
        >>> print(tried.weights)
        demo/center/snapshot_iter_3.caffemodel
        >>> tried.commands[2]
        'facecaffe train --solver demo/center/solver.prototxt'
    """

def check_caffe(
    *,
    gpu: int | None = None,
) -> CaffeInstallation:
    r"""Say which Caffe is in use, and try one of our Python layers in its command.

    If the package or the command cannot run Python layers, the error says what to do.

    Args:
        gpu: The number of a GPU to check too. A small net runs forward and backward on it and on
            the CPU, and the error names the first value or gradient that differs.

    Example:
        >>> found = facecaffe.check_caffe()
        >>> found.command.name, found.is_engine == found.command_is_engine
        ('caffe', True)
    """

def download(
    what: Literal['models', 'mobilefacenet', 'yunet', 'mtcnn', 'lfw'] = 'models',
    folder: StrPath | None = None,
    *,
    from_: StrPath | None = None,
    force: bool = False,
    progress: bool = False,
) -> Download:
    r"""Download trained models or LFW, and check each file's SHA-256.

    The terms of use are shown first. A file that is there already is not fetched again, and
    a transfer that was cut off goes on.

    Args:
        what: models gets the two that are used unless you name others: mobilefacenet, which
            recognises faces, and yunet, which finds them. mtcnn is another detector, and lfw has
            LFW's photos and pairs.
        folder: The folder to put the files in. Without it, models go where they are looked up by
            name: into $FACECAFFE_MODELS, or else into your cache folder.
        from_: A copy that you have: a file or a folder, here or at a URL. Files that it lacks come
            from their public addresses, unless it is a folder at a URL.
        force: Replace files that differ from the published ones. They are kept as NAME.kept1.

    Running:
        progress: Show progress bars.

    Example:
        >>> model = facecaffe.download("mobilefacenet", "data/mobilefacenet")  # doctest: +SKIP
        >>> model.deploy.name, model.weights.name  # doctest: +SKIP
        ('deploy.prototxt', 'mobilefacenet.caffemodel')
    """

def align_faces(
    root: StrPath,
    out: StrPath,
    *,
    detector: StrPath | None = None,
    mtcnn: StrPath | None = None,
    landmarks: StrPath | None = None,
    size: tuple[int, int] = (112, 96),
    face: Literal['main', 'central', 'largest'] | None = None,
    min_size: int | None = None,
    faceless: Literal['skip', 'crop'] | None = None,
    frame_rate: float | None = None,
    list: StrPath | None = None,
    workers: int | None = None,
    shard: tuple[int, int] | None = None,
    runtime: Literal['openvino', 'onnxruntime', 'pycaffe'] | None = None,
    gpu: int | None = None,
    force: bool = False,
    progress: bool = False,
) -> AlignedFaces:
    r"""Find the face in each photo and warp it to the five-point template.

    A video gives the frames of the person whom it shows most. Where no face is found in a photo,
    it uses five given points, then three, then a given box. Points and boxes come from
    `landmarks`, or from MegaFace's IMAGE.json. The output's alignment.csv says what each photo
    and frame got. Run it again to resume.

    Args:
        root: A folder of photos and videos, or one video.
        out: The folder that gets the faces, under the same paths.
        mtcnn: The folder of MTCNN's models, in place of `detector`. Photos without a face are then
            cropped, and a folder's videos are taken only with `frame_rate`.
        landmarks: A file of points or boxes. Given alone, it takes the detector's place. With
            `detector`, its boxes say which face is meant, and it serves where none is found.
        size: The height and width of the faces. Most models take 112x96 or 112x112.
        face: Which of several faces to take. If not given, it is the main one, by size and place. A
            folder that was begun goes on as it was.
        min_size: The side of the smallest face to look for, in pixels. If not given, it follows
            each photo's size. A folder that was begun goes on as it was.
        faceless: Whether to skip a photo in which no face is located, or to crop its centre. If not
            given, it is skip, but crop with `mtcnn` or with `landmarks` alone.
        frame_rate: How many frames to take from each second of a video: 1 if not given.
        list: Align only the files that this list names, and keep their labels.
        workers: How many photos to work on at once: one for each core if not given.
        runtime: What runs MTCNN, and the model that follows a person through a video.

    The model:
        detector: What finds the faces: yunet, mtcnn, or the folder of either. It is yunet if not
            given.

    Running:
        shard: Do one part of the job, such as the second of eight. merge_shards joins them.
        gpu: The number of the GPU to use in place of the CPU.
        progress: Show progress bars.

    Output:
        force: Replace existing output.

    Example:
        >>> aligned = facecaffe.align_faces("faces", "aligned", landmarks="faces/labels.csv")
        >>> aligned.faces, aligned.by_method
        (72, {'five given points': 72})
    """

def crop_patches(
    patch: str,
    root: StrPath,
    out: StrPath,
    *,
    landmarks: StrPath | None = None,
    width: int | tuple[int, int] | None = None,
    list: StrPath | None = None,
    force: bool = False,
    progress: bool = False,
) -> CroppedPatches:
    r"""Write one patch of each face, such as an eye or both eyes.

    Training and feature extraction can cut patches as they go, and need no such copy of aligned
    faces. Run it again to resume.

    Args:
        patch: eye, eyes, or REGION-SCALE[-gray], such as nose-3.
        root: A folder of aligned faces or, with `landmarks`, of photos.
        out: The folder that gets the patches, under the same paths.
        landmarks: A file with the points of each photo. The eyes' widths are then measured too.
        width: Keep only the photos in which one eye (or both, for the patch eyes) spans this range
            of pixels, such as 20 to 130.
        list: Crop only the images that this list names.

    Running:
        progress: Show progress bars.

    Output:
        force: Replace existing output.

    Example:
        >>> cropped = facecaffe.crop_patches("eyes", "faces", "eyes")
        >>> cropped.patches
        72
    """

def jitter_faces(
    root: StrPath,
    out: StrPath,
    *,
    balance: int | tuple[int, int] = (80, 160),
    list: StrPath | None = None,
    zoom: float = 0.03,
    rotation: float = 3,
    shift: float = 0.02,
    brightness: float = 0,
    seed: int = 0,
    force: bool = False,
    progress: bool = False,
) -> JitteredFaces:
    r"""Copy a set of faces, filling up small classes with jittered and mirrored images.

    Split off the validation images first. Run it again to resume.

    Args:
        root: A folder per person, or the folder where the paths of `list` start.
        out: The folder that gets the images and their list.txt.
        balance: The number of images for each person, or its range.
        list: Copy only the images that this list names, with its labels.

    The largest changes, either way:
        zoom: As a share of the size.
        rotation: In degrees.
        shift: As a share of the height and of the width.
        brightness: As a share of each pixel's value.

    Running:
        seed: Fixes everything that is random.
        progress: Show progress bars.

    Output:
        force: Replace existing output.

    Example:
        >>> jittered = facecaffe.jitter_faces("faces", "jittered", balance=(8, 20))
        >>> jittered.images, jittered.copies
        (96, 24)
    """

def make_list(
    sources: StrPath | Iterable[StrPath],
    *,
    out: StrPath | None = None,
    root: StrPath | None = None,
    min_images: int = 1,
    exclude: StrPath | Iterable[StrPath] | None = (),
    names: StrPath | None = None,
    force: bool = False,
    progress: bool = False,
) -> MadeList:
    r"""List folders of faces: merge them by person, clean them, and label the people from 0.

    It always tells how many images the people have. Without `out` it writes nothing.

    Args:
        sources: Each is a folder per person, a list or a table.
        out: The list to write. The people's names go beside it, into a file that adds .names.txt.
        root: Where the paths start: by default, the folder that holds the sources.
        min_images: Drop the people who have fewer images.
        exclude: Drop the people of these test sets: pairs files, files of names or folders.
        names: For `exclude`, a file with an identifier and a name on each line.

    Running:
        progress: Show progress bars.

    Output:
        force: Replace existing output.

    Example:
        >>> made = facecaffe.make_list(["faces", "test"], min_images=6, out="all.txt")
        >>> made.read.people, made.people, made.images
        (52, 12, 72)
    """

def split_list(
    source: StrPath,
    train: StrPath,
    val: StrPath,
    *,
    by: Literal['image', 'person'] = 'image',
    val_fraction: float = 0.05,
    root: StrPath | None = None,
    seed: int = 0,
    force: bool = False,
    progress: bool = False,
) -> SplitLists:
    r"""Split a list into training and validation lists, by image or by person.

    No copy of a validation image stays in the training list. A table of labels gives two tables.

    Args:
        source: A list, a table, or a folder per person.
        train: The training list to write.
        val: The validation list to write.
        by: By image, both lists have the same people. By person, they share nobody.
        val_fraction: The share that goes into `val`.
        root: Where a list's paths start, for finding identical images.

    Running:
        seed: Fixes everything that is random.
        progress: Show progress bars.

    Output:
        force: Replace existing output.

    Example:
        >>> split = facecaffe.split_list("faces", "a.txt", "b.txt", by="person", val_fraction=0.25)
        >>> split.train.people, split.val.people
        (9, 3)
    """

def balance_list(
    source: StrPath,
    out: StrPath,
    *,
    balance: int | tuple[int, int],
    lists: int | None = None,
    seed: int = 0,
    force: bool = False,
    progress: bool = False,
) -> BalancedLists:
    r"""Bring each person's number of images into a range, by repeating or leaving out.

    Split off the validation images first.

    Args:
        source: A list, or a folder per person.
        out: The list to write.
        balance: The number of images for each person, or its range.
        lists: Write this many lists for EasyEnsemble, over which large classes are spread. An `out`
            of train.txt then becomes train1.txt, train2.txt and so on.

    Running:
        seed: Fixes everything that is random.
        progress: Show progress bars.

    Output:
        force: Replace existing output.

    Example:
        >>> balanced = facecaffe.balance_list("faces", "even.txt", balance=(8, 20))
        >>> balanced.lists[0].images
        96
    """

def make_pairs(
    source: StrPath,
    out: StrPath,
    *,
    count: int = 3000,
    root: StrPath | None = None,
    seed: int = 0,
    force: bool = False,
    progress: bool = False,
) -> MadePairs:
    r"""Make a pairs file for lfw_eval from any folder of people.

    With enough people it has ten folds that share nobody; otherwise it has one fold.

    Args:
        source: A folder per person, or a list.
        out: The pairs file to write.
        count: The most pairs of each kind: of one person, and of two.
        root: Where a list's paths start, for finding identical images.

    Running:
        seed: Fixes everything that is random.
        progress: Show progress bars.

    Output:
        force: Replace existing output.

    Example:
        >>> made = facecaffe.make_pairs("test", "few_pairs.txt", count=100)
        >>> made.pairs, made.folds
        (200, 1)
    """

def import_faces(
    format: Literal['ms-celeb', 'umdfaces', 'imdb-wiki', 'multi-pie', 'cmu-faces', 'yale-b', 'cfp', 'megaface', 'ijb-a', 'insightface'],
    sources: StrPath | Iterable[StrPath],
    *,
    out: StrPath,
    images: StrPath | None = None,
    min_score: float = 1.0,
    swap_colors: bool | None = None,
    force: bool = False,
    progress: bool = False,
) -> ImportedSet:
    r"""Turn a public face set into a list, and a table of its labels.

    Each format takes these sources.

      ms-celeb TSV...     also unpacks the images, into `images`
      umdfaces CSV...     stills and video frames, merged by person
      imdb-wiki MAT       the photos with one clear face and a known gender
      multi-pie ROOT      pose, light and expression from the file names
      cmu-faces ROOT      pose, expression and eyes, likewise
      yale-b ROOT         the light's azimuth and elevation, likewise
      cfp ROOT            frontal or profile, likewise
      megaface ROOT       FaceScrub or MegaFace, with boxes and points from their JSON files
      ijb-a ROOT CSV...   links each face as SUBJECT_ID/FILE, in `images`
      insightface REC     unpacks train.rec, or that of a folder, into `images`
      insightface BIN     unpacks a test file such as lfw.bin, and also writes pairs.txt

    align_faces takes the table as its landmarks, and make_prototxt as its data or labels.

    Args:
        format: Which set it is.
        sources: The set's files or its folder, as published.
        out: The folder to write, with list.txt, faces.csv and skipped.txt.
        images: Where ms-celeb, ijb-a and insightface put the images: by default, `out` followed by
            -images.
        min_score: For imdb-wiki, the lowest score of its face detector that is kept.
        swap_colors: For insightface, exchange red and blue, which encodes the images again. If not
            given, a file whose faces look blue is refused.

    Running:
        progress: Show progress bars.

    Output:
        force: Replace existing output.

    Example:
        >>> imported = facecaffe.import_faces("megaface", "faces", out="imported")
        >>> imported.images, imported.people, imported.table.name
        (72, 12, 'faces.csv')
    """

def build_lmdb(
    root: StrPath,
    output: StrPath,
    *,
    list: StrPath | None = None,
    resize: tuple[int, int] | None = None,
    gray: bool = False,
    encoded: bool = False,
    shuffle: bool = True,
    val: StrPath | None = None,
    val_fraction: float = 0.05,
    val_list: StrPath | None = None,
    allow_overlap: bool = False,
    seed: int = 0,
    force: bool = False,
    progress: bool = False,
) -> BuiltFaces:
    r"""Build a shuffled LMDB from a folder per person, or from a list file.

    People are labelled from 0. The LMDB's folder also gets names.txt (line n names label n,
    from 0), mean.binaryproto and skipped.txt (the unreadable images). A stopped build resumes.

    Args:
        root: A folder per person, or where the paths of `list` start.
        output: The training set to write.
        list: The images to take: lines of a path and a label, lines of paths, or a table.
        resize: The height and width to store. It is needed if the images' sizes differ.
        gray: Store one channel.
        encoded: Store JPEG or PNG in place of raw pixels.
        shuffle: Shuffle the images.

    Validation:
        val: Also write a validation set, of the same people.
        val_fraction: Its share of the images, which is drawn at random.
        val_list: Its images, in place of a random share.
        allow_overlap: Go on though `val_list` has images that are trained on.

    Running:
        seed: Fixes everything that is random.
        progress: Show progress bars.

    Output:
        force: Replace existing output.

    Example:
        >>> built = facecaffe.build_lmdb("faces", "train_lmdb", resize=(56, 48), val="val_lmdb")
        >>> built.people, built.images, built.val_images
        (12, 68, 4)
    """

def build_h5(
    root: StrPath,
    output: StrPath,
    *,
    list: StrPath | None = None,
    resize: tuple[int, int] | None = None,
    gray: bool = False,
    shuffle: bool = True,
    val: StrPath | None = None,
    val_fraction: float = 0.05,
    val_list: StrPath | None = None,
    allow_overlap: bool = False,
    landmarks: StrPath | None = None,
    pixels: Literal['0:1', '-1:1'] = '0:1',
    seed: int = 0,
    force: bool = False,
    progress: bool = False,
) -> BuiltFaces | BuiltKeypoints:
    r"""Build a shuffled h5 file of faces for recognition, or of faces with keypoints.

    From a folder per person, or a `list`, the file holds data (N x C x H x W, uint8, BGR), label
    and paths. Beside OUT.h5 go OUT.h5.txt (the source for an HDF5Data layer), OUT.h5.names.txt,
    OUT.h5.mean.binaryproto and OUT.h5.skipped.txt.

    With `landmarks`, or with Kaggle's training.csv or a table of landmarks as `root`, data holds
    scaled pixels and label holds the points, from -1 to 1.

    Args:
        root: A folder per person, where the paths of `list` start, or a table of keypoints.
        output: The training set to write.
        list: The images to take: lines of a path and a label, lines of paths, or a table.
        resize: The height and width to store. It is needed if the images' sizes differ.
        gray: Store one channel.
        shuffle: Shuffle the images.

    Validation:
        val: Also write a validation set: of the same people, or of others for keypoints.
        val_fraction: Its share of the images, which is drawn at random.
        val_list: Its images, in place of a random share.
        allow_overlap: Go on though `val_list` has images that are trained on.

    Keypoints:
        landmarks: A file with the points of the images under `root`.
        pixels: The range of the stored pixels. A command line needs an = before -1:1.

    Running:
        seed: Fixes everything that is random.
        progress: Show progress bars.

    Output:
        force: Replace existing output.

    Example:
        >>> facecaffe.build_h5("faces", "faces.h5", gray=True).shape
        (1, 112, 96)
        >>> built = facecaffe.build_h5("faces/labels.csv", "points.h5", resize=(56, 48))
        >>> built.images, len(built.points)
        (72, 5)
    """

def clean_faces(
    source: StrPath,
    out: StrPath,
    *,
    root: StrPath | None = None,
    features: StrPath | None = None,
    test: StrPath | Iterable[StrPath] | None = (),
    test_root: StrPath | Iterable[StrPath] | None = (),
    overrule: StrPath | Iterable[StrPath] | None = (),
    skip: Literal['labels', 'duplicates', 'names'] | Iterable[Literal['labels', 'duplicates', 'names']] | None = (),
    relabel: bool = False,
    far: float = 0.001,
    wrong_below: float | None = None,
    model: StrPath | None = None,
    weights: StrPath | None = None,
    blob: str | None = None,
    rgb: bool | None = None,
    mean: float | Sequence[float] | None = None,
    scale: float | None = None,
    precision: Literal['float32', 'bf16'] = 'float32',
    runtime: Literal['openvino', 'onnxruntime', 'pycaffe'] | None = None,
    gpu: int | None = None,
    workers: int | None = None,
    force: bool = False,
    progress: bool = False,
) -> CleanedFaces:
    r"""Find wrong labels, duplicates, people under two names and a test set's people, by face.

    It writes a cleaned list, with a table of the findings and a page of their pictures beside it.
    No image is changed or deleted.

    Args:
        source: Aligned faces as a folder per person, a list or a table; or their feature file.
        out: The cleaned list to write. A table gives a table.
        root: Where the paths of a list, a table or a feature file start.
        features: The source's feature file from extract_features, in place of running the model.
        test: Test sets, of the same kinds as `source`. Their people are left out.
        test_root: Where the test sets' paths start: one folder for all, or one for each.
        overrule: Findings not to act on: files with an image's path or a person's name on each
            line, or earlier tables of findings with an x in the column overrule.
        skip: Do not report or mend these kinds of fault.
        relabel: Move a wrongly labelled face to the person whom it looks like, if there is one, in
            place of leaving it out.
        far: The chance that a person is taken for somebody else in the set. A higher one joins more
            names, and drops more people for a test set.
        wrong_below: A face is wrongly labelled if its mean cosine with its person's is under this.
            If not given, it follows from the set's own scores.

    The model:
        model: A deploy prototxt, or the name or folder of a model: mobilefacenet if not given.
        weights: The caffemodel, if `model` is a prototxt.
        blob: The feature blob, if it is not the net's one output.
        rgb: Feed the net RGB in place of BGR.
        mean: Subtracted from the pixels: one value, or one for each channel. Nets from
            make_prototxt carry their own; for others it is 127.5.
        scale: Multiplies the pixels after the mean. Nets from make_prototxt carry their own; for
            others it is 1/128.

    Running:
        precision: bf16 is faster on processors that have it, and needs our own install.
        runtime: What runs the net. If not given, it is the fastest that gives the same features.
        gpu: The number of the GPU to use in place of the CPU.
        workers: The number of processes: one for each core if not given.
        progress: Show progress bars.

    Output:
        force: Replace existing output.

    Example:
        >>> cleaned = facecaffe.clean_faces("test", "clean.txt", features="test.h5")
        >>> cleaned.images_read, cleaned.page.name
        (200, 'clean.txt.review.html')
    """

def make_prototxt(
    recipe: Literal['softmax', 'center', 'triplet', 'normface', 'cosface', 'arcface', 'sphereface', 'deepid2', 'multitask', 'pose_directed', 'gender', 'keypoints'],
    *,
    data: StrPath,
    out: StrPath,
    val: StrPath | None = None,
    hold_out: int | None = None,
    root: StrPath | None = None,
    net: Literal['resnet', 'small', 'mobilefacenet', 'nn1', 'nn2', 'nn4', 'deepid2', 'casia', 'alexnet', 'vgg16', 'hidden', 'lenet', 'dropout'] | StrPath | None = None,
    max_iter: int | None = None,
    epochs: float | None = None,
    minutes: float | None = None,
    batch_size: int | None = None,
    lr: float | None = None,
    dropout: float | None = None,
    feature_size: int | None = None,
    finetune: StrPath | None = None,
    blob: str | None = None,
    freeze: str | None = None,
    rgb: bool | None = None,
    mean: float | Sequence[float] | None = None,
    scale: float | None = None,
    jitter: bool | None = None,
    flip: bool = True,
    balance: int | tuple[int, int] | None = None,
    no_balance: bool = False,
    member: int | None = None,
    patch: str | None = None,
    images_per_person: int | None = None,
    center_weight: float | None = None,
    margin: float | None = None,
    logit_scale: float | None = None,
    sample_rate: float | None = None,
    verification: Literal['l2', 'l2+', 'l2-', 'l1', 'cosine'] | None = None,
    verification_weight: float | None = None,
    labels: StrPath | None = None,
    tasks: str | Iterable[str] | None = (),
    bins: Mapping[str, Sequence[float]] | None = None,
    mirror: Mapping[str, str] | None = None,
    weighting: Literal['single', 'fixed', 'dynamic', 'published'] | None = None,
    side_weight: float | None = None,
    pose_groups: str | Iterable[str] | None = (),
    points: str | Iterable[str] | None = (),
    complete_only: bool = False,
    specialists: bool = False,
    precision: Literal['float32', 'bf16'] = 'float32',
    gpu: int | None = None,
    allow_overlap: bool = False,
    seed: int = 0,
    force: bool = False,
    progress: bool = False,
) -> Recipe:
    r"""Write the solver, train_val and deploy prototxts of a recipe, fitted to your data.

    Settings that you leave out follow from the recipe, the net, and the numbers of images and
    people. Paths are written as you give them, so train from the same folder.

    Args:
        recipe: What the net learns, and by which loss.
        data: The training set: an LMDB, an h5 file, a list, a table or a folder per person.
        out: The folder for the prototxts. Snapshots will go there too.
        val: A validation set, which adds a TEST net with an accuracy.
        hold_out: Keep this many people out of training. `train` then verifies on them.
        root: Where a list's paths start, if not in its own folder.
        net: The backbone, if not the one that the recipe was published with. small suits CPUs. Any
            deploy file will do too.
        max_iter: The number of steps. The schedules move with it.
        epochs: The number of passes through the data, in place of `max_iter`.
        minutes: The time that training may take, in place of `max_iter`. A few steps are timed
            here, with `precision` and `gpu`, so give those that you will train with.
        batch_size: The number of images in a step. A smaller one lowers the rate.
        lr: The highest learning rate.
        dropout: The share of the feature that is dropped in training, or 0 for none.
        feature_size: The number of values in the feature, if not the net's own.

    Starting from a model:
        finetune: A caffemodel to start from, with new heads and a low rate. A model's name, such as
            mobilefacenet, or its folder stands for its deploy file as `net` too.
        blob: The feature of the deploy file in `net`, if it is not that net's one output.
        freeze: Keep the weights up to this layer as they are, or all of them but the new heads'.

    Batches:
        rgb: Feed the net RGB in place of BGR.
        mean: Subtracted from the pixels: one value, or one for each channel.
        scale: Multiplies the pixels after the mean.
        jitter: Vary the images' scale, rotation, place and brightness, as the small net does if not
            told otherwise.
        flip: Mirror half of the training images.
        balance: The number of images of each person in an epoch, or its range. If not given, people
            or classes of very unequal size are evened out.
        no_balance: Take every image once in an epoch, however unequal the classes are.
        member: Keep to this one of EasyEnsemble's lists. It needs `balance`.
        patch: Train on this part of each face, such as eyes.
        images_per_person: The number of images of each person in a triplet batch.

    Identity losses:
        center_weight: Adds center loss with this weight.
        margin: The margin of triplet, cosface, arcface or sphereface.
        logit_scale: Multiplies the cosines of normface, cosface or arcface.
        sample_rate: The share of the classes that each step uses (Partial FC).
        verification: DeepID2's loss on pairs: l2 if not given.
        verification_weight: The weight of that loss, the paper's lambda: 0.05 if not given.

    Multitask, pose_directed and gender:
        labels: The table of labels, if `data` is not that table itself.
        tasks: The columns to learn. pose_directed routes by the first.
        bins: Where to cut a column of numbers into classes.
        mirror: What a flip does to a column: same, reverse, negate, or pairs such as A:B,C:D.
        weighting: How the tasks' losses are mixed: dynamic if not given.
        side_weight: The weight of all side tasks together: 0.1 if not given.
        pose_groups: The classes of each group, joined by commas, as in far_left,left.

    Keypoints:
        points: The points to learn: all of them if not given.
        complete_only: Leave out training images that lack one of those points.
        specialists: Write a folder in `out` for each group of points. It needs `finetune`.

    Running:
        precision: What `minutes` times the steps in.
        gpu: The number of the GPU on which steps are timed and new heads are fitted.
        allow_overlap: Go on though images or people that should be unseen were trained on.
        seed: Fixes everything that is random.
        progress: Show progress bars.

    Output:
        force: Replace existing output.

    Example:
        >>> recipe = facecaffe.make_prototxt("center", data="db", out="mine", net="small")
        >>> print(recipe.solver, recipe.deploy)
        mine/solver.prototxt mine/deploy.prototxt
        >>> recipe.people, recipe.max_iter, recipe.batch_size
        (12, 900, 32)
    """

def train(
    solver: StrPath | Iterable[StrPath],
    *,
    weights: StrPath | None = None,
    snapshot: StrPath | None = None,
    resume: bool = False,
    final_momentum: float | None = None,
    callback: Callable[[TrainingStep], object] | None = None,
    verify_on: StrPath | Iterable[StrPath] | None = (),
    pairs: StrPath | None = None,
    images: StrPath | None = None,
    model: StrPath | None = None,
    watch: str | None = None,
    every: int | None = None,
    patience: int | None = None,
    allow_overlap: bool = False,
    precision: Literal['float32', 'bf16'] = 'float32',
    gpu: int | None = None,
    progress: bool = False,
) -> TrainingRun:
    r"""Train on either Caffe, checking verification accuracy or the test net as it goes.

    It verifies on any people whom the net holds out, and on the sets that you name, starting with
    the weights that it is given. Those that do best on the first set are kept as
    PREFIX_best.caffemodel. The run's settings and history go to PREFIX_record.jsonl, for
    compare_runs, and to PREFIX_tensorboard. Ctrl-C, SIGTERM and SIGHUP snapshot and then stop it.
    An earlier run's files move into earlier-run-N, beside them.
    In Python, the result's weights are the best or, if nothing was checked, the last.
    Under torchrun it trains on all ranks, and returns on the first only. The ranks of a machine
    take its GPUs in turn, from `gpu` on.

    Args:
        solver: A solver file, or several to train in turn.
        weights: A caffemodel to start from, in place of any that the solver file names.
        snapshot: A solverstate to resume from.
        resume: Resume each solver from its last whole snapshot, or start it if it has none.
        final_momentum: Raise the momentum evenly to this.
        callback: Called with a TrainingStep after every step. If it calls that step's stop(),
            training snapshots and returns. If it raises, training snapshots and the exception goes
            on.

    Checks:
        verify_on: Sets of other people to verify on. Each is a folder per person, a list, an LMDB
            or an h5 file, from which pairs are drawn, or else PAIRS_FILE:FOLDER or a file such as
            lfw.bin. With nothing to verify on, the solver's test net is watched.
        pairs: A pairs file to verify on, which comes before the sets of `verify_on`.
        images: The folder of the pairs' faces.
        model: The net that verifies, if not the deploy.prototxt beside the solver.
        watch: The test net's output to judge by, in place of its loss, its balanced accuracy or any
            pairs.
        every: The number of steps between checks: the solver's test_interval if not given, or else
            a tenth of the run, and 1,000 at most.
        patience: Stop after this many checks with no gain, and give the last snapshot the best
            weights.

    Running:
        allow_overlap: Go on though images or people that should be unseen were trained on.
        precision: bf16 is faster on processors that have it, and needs our own install.
        gpu: The number of the GPU to use in place of the CPU.
        progress: Show progress bars.

    Example:
        >>> recipe = facecaffe.make_prototxt("center", data="db", out="mine", net="small")
        >>> def watch(now):
        ...     if now.step == 5:
        ...         now.stop()
        >>> run = facecaffe.train(recipe.solver, callback=watch)
        >>> print(run.weights, run.ended_by)
        mine/snapshot_iter_5.caffemodel callback
        >>> run.losses.shape
        (5,)
    """

def deepid2(
    *,
    data: StrPath,
    fit_images: StrPath,
    pairs: StrPath,
    images: StrPath,
    out: StrPath,
    fit_list: StrPath | None = None,
    patches: int | str | Sequence[str] = 6,
    net: Literal['resnet', 'small', 'mobilefacenet', 'nn1', 'nn2', 'nn4', 'deepid2', 'casia', 'alexnet', 'vgg16', 'hidden', 'lenet', 'dropout'] | None = None,
    max_iter: int | None = None,
    batch_size: int | None = None,
    select: int = 25,
    pca: int = 180,
    groups: int = 7,
    gpu: int | None = None,
    allow_overlap: bool = False,
    seed: int = 0,
    progress: bool = False,
    json: StrPath | None = None,
    csv: StrPath | None = None,
    force: bool = False,
) -> DeepId2System:
    r"""Run all of DeepID2: a net per patch, greedy selection, PCA, Joint Bayesian and an SVM.

    Run again, it resumes. More patches, or other settings for the later steps, reuse the nets.
    The published system has 200 patches, and the defaults of `select`, `pca` and `groups`.

    Args:
        data: The aligned faces that the nets are trained on.
        fit_images: A folder of other people's aligned faces, for the later steps.
        pairs: The pairs file to score.
        images: The folder of the pairs' faces.
        out: The folder for the nets and their features.
        fit_list: A list or a table, to use only these of `fit_images`.

    The nets:
        patches: The number of patches, or their names.
        net: The backbone, if not deepid2.
        max_iter: The number of steps for each net.
        batch_size: The number of images in a step.

    The later steps:
        select: The largest number of vectors in a group.
        pca: The size to which each group is reduced.
        groups: The largest number of groups.

    Running:
        gpu: The number of the GPU to use in place of the CPU.
        allow_overlap: Go on though images or people that should be unseen were trained on.
        seed: Fixes everything that is random.
        progress: Show progress bars.

    Output:
        json: Also write the results to this JSON file.
        csv: Also write the results' rows to this CSV file.
        force: Replace existing results, and move aside nets that were trained on other data or with
            other settings.

    Example:
        >>> split = facecaffe.split_list("test", "a.txt", "b.txt", by="person", val_fraction=0.2)
        >>> few = facecaffe.make_pairs(split.val.path, "few_pairs.txt")
        >>> system = facecaffe.deepid2(
        ...     data="faces",
        ...     fit_images="test",  # The people of the pairs are left out of these.
        ...     pairs=few.path,
        ...     images="test",
        ...     out="deepid2",
        ...     patches=1,
        ...     max_iter=2,
        ...     batch_size=8,
        ...     pca=16,
        ...     groups=1,
        ... )
        >>> system.patches, system.fitted_faces
        (['face-4'], 160)
    """

def contact_sheet(
    source: StrPath,
    out: StrPath,
    *,
    count: int = 48,
    seed: int | None = None,
    root: StrPath | None = None,
    landmarks: StrPath | None = None,
    phase: Literal['TRAIN', 'TEST'] = 'TRAIN',
    force: bool = False,
) -> ContactSheet:
    r"""Draw the faces of a list, folder, LMDB or h5 file, or those that a data layer gives.

    Each face has its label above it, so wrong labels, crops and augmentation show at a glance.

    Args:
        source: The faces. A .prototxt stands for the output of its first data layer.
        out: The picture to write, as PNG, SVG or PDF.
        count: The number of faces, up to 1,024.
        seed: Pick the faces at random with this seed, in place of the first ones.
        root: Where a list's paths start, if not in its own folder.
        landmarks: A file of points and boxes to draw on the faces, such as an alignment.csv.
        phase: Which of a prototxt's data layers to show.

    Output:
        force: Replace existing output.

    Example:
        >>> sheet = facecaffe.contact_sheet("run/train_val.prototxt", "sheet.png", count=10)
        >>> sheet.images, sheet.tiles[0].image.shape
        (10, (56, 48, 3))
    """

def compare_runs(
    runs: StrPath | Iterable[StrPath],
    *,
    out: StrPath | None = None,
    json: StrPath | None = None,
    csv: StrPath | None = None,
    force: bool = False,
) -> RunComparison:
    r"""Compare training runs: their losses, their scores, and the settings in which they differ.

    It reads the record that train and our own `caffe train` keep beside the snapshots, also while
    they are still training. For a run of stock Caffe's own command, use plot_log.

    Args:
        runs: Each is a run's folder, its solver or its record, or a folder of such folders.

    Output:
        out: Also draw the curves in this PNG, SVG or PDF file.
        json: Also write the results to this JSON file.
        csv: Also write the results' rows to this CSV file.
        force: Replace existing output.

    Example:
        >>> compared = facecaffe.compare_runs("run", out="curves.png")
        >>> [(row["run"], row["step"], row["ended_by"]) for row in compared.rows()]
        [('run', 20, 'max_iter')]
    """

def extract_features(
    *,
    images: StrPath,
    out: StrPath,
    model: StrPath | None = None,
    weights: StrPath | None = None,
    list: StrPath | None = None,
    blob: str | None = None,
    rgb: bool | None = None,
    mean: float | Sequence[float] | None = None,
    scale: float | None = None,
    patch: str | None = None,
    batch_size: int | None = None,
    precision: Literal['float32', 'bf16', 'int8'] = 'float32',
    calibration: StrPath | None = None,
    runtime: Literal['openvino', 'onnxruntime', 'pycaffe'] | None = None,
    gpu: int | None = None,
    workers: int | None = None,
    shard: tuple[int, int] | None = None,
    force: bool = False,
    progress: bool = False,
) -> ExtractedFeatures:
    r"""Write the features of a folder's images, and of their mirror images, to an h5 file.

    Images that cannot be read are listed and left out. If the job is stopped, running it again
    resumes it.

    Args:
        out: The h5 file to write.
        list: Take only the images in this list or table. Any labels in it are kept.

    The model:
        images: The folder of aligned faces.
        model: A deploy prototxt, or the name or folder of a model: mobilefacenet if not given.
        weights: The caffemodel, if `model` is a prototxt.
        blob: The feature blob, if it is not the net's one output.
        rgb: Feed the net RGB in place of BGR.
        mean: Subtracted from the pixels: one value, or one for each channel. Nets from
            make_prototxt carry their own; for others it is 127.5.
        scale: Multiplies the pixels after the mean. Nets from make_prototxt carry their own; for
            others it is 1/128.
        patch: Feed the net this part of each face, such as eyes.
        batch_size: Images in one pass of the net: 8 if not given, or 128 on a GPU.

    Running:
        precision: bf16 is faster on processors that have it, and needs our own install.
        calibration: For int8: a folder of aligned faces, on which the ranges of values are
            measured.
        runtime: What runs the net. If not given, it is the fastest that gives the same features.
        gpu: The number of the GPU to use in place of the CPU.
        workers: The number of cores that run the net: all if not given. On pycaffe each is a
            process.
        shard: Do one part of the job, such as the second of eight. merge_shards joins them.
        progress: Show progress bars.

    Output:
        force: Replace existing output.

    Example:
        >>> extracted = facecaffe.extract_features(
        ...     model="run/deploy.prototxt",
        ...     weights="run/snapshot_iter_20.caffemodel",
        ...     images="faces",
        ...     out="faces.h5",
        ... )
        >>> extracted.features.shape
        (72, 128)
        >>> extracted.paths[0]
        'synthetic0000/synthetic0000_0001.png'
    """

def merge_shards(
    shards: StrPath | Iterable[StrPath],
    *,
    out: StrPath,
    force: bool = False,
    progress: bool = False,
) -> MergedShards:
    r"""Join the shards that extract_features or align_faces wrote.

    All the shards of the job must be there, in any order.

    Args:
        shards: Feature files, or folders of aligned faces.
        out: The file or the folder to write.

    Running:
        progress: Show progress bars.

    Output:
        force: Replace existing output.

    Example:
        >>> model = {"model": "run/deploy.prototxt", "weights": "run/snapshot_iter_20.caffemodel"}
        >>> first = facecaffe.extract_features(**model, images="faces", shard=(1, 2), out="1.h5")
        >>> second = facecaffe.extract_features(**model, images="faces", shard=(2, 2), out="2.h5")
        >>> merged = facecaffe.merge_shards([first.path, second.path], out="all.h5")
        >>> first.images, merged.images
        (36, 72)
    """

def lfw_eval(
    pairs: StrPath | Iterable[Sequence[Any]] | ArrayLike,
    *,
    features: StrPath | Embeddings | ArrayLike | Mapping[str, ArrayLike] | Sequence[StrPath | Embeddings | ArrayLike | Mapping[str, ArrayLike]] | None = None,
    model: StrPath | None = None,
    weights: StrPath | None = None,
    images: StrPath | None = None,
    fusion: Literal['original', 'mirror', 'concat', 'add', 'average', 'max', 'min', 'avg+min', 'all'] | Iterable[Literal['original', 'mirror', 'concat', 'add', 'average', 'max', 'min', 'avg+min', 'all']] | None = (),
    row: str | Iterable[str] | None = (),
    pca: int | str | None | Iterable[int | str | None] = ('auto',),
    sweep: int | Iterable[int] | None = None,
    scorer: Literal['cosine', 'euclidean', 'joint-bayesian', 'routing'] = 'cosine',
    fit_on: StrPath | Embeddings | ArrayLike | Mapping[str, ArrayLike] | Sequence[StrPath | Embeddings | ArrayLike | Mapping[str, ArrayLike]] | None = None,
    details: bool = False,
    show_folds: bool = False,
    report: StrPath | None = None,
    blob: str | None = None,
    rgb: bool | None = None,
    mean: float | Sequence[float] | None = None,
    scale: float | None = None,
    patch: str | None = None,
    batch_size: int | None = None,
    precision: Literal['float32', 'bf16', 'int8'] = 'float32',
    calibration: StrPath | None = None,
    runtime: Literal['openvino', 'onnxruntime', 'pycaffe'] | None = None,
    gpu: int | None = None,
    allow_overlap: bool = False,
    progress: bool = False,
    json: StrPath | None = None,
    csv: StrPath | None = None,
    force: bool = False,
) -> VerificationScores:
    r"""Score face verification on pairs of images, by LFW's ten-fold protocol.

    Give `features`, or `images` for a model to run on. A file such as insightface's lfw.bin holds
    its images, and needs neither. Whatever is fitted or chosen for a fold (mean, PCA and its size,
    scorer, threshold, the headline's row) comes from the other folds.

    Args:
        pairs: A pairs file, such as LFW's pairs.txt or insightface's lfw.bin. Python may also give
            rows of (first, second, same), with names or row numbers. Their folds are ten runs of
            consecutive pairs, unless a fourth value gives each pair's fold.
        features: Feature files, of the models a, b and so on. Python may also give an N x D array,
            a mapping from name to vector, or Embeddings.
        fusion: How to combine an image's feature with its mirror image's, with a row for each. It
            is concat if not given, or original where there are no mirrors.
        row: Further rows, as expressions such as 'concat(min(a, a.mirror), b)', 'svm(a, b)' or
            'select(5)'.
        pca: A row for each of these: a size, none, or auto, which chooses in the training folds.
        sweep: The sizes for auto to choose among, such as 8:384:8. Without `fusion` or `row`, each
            fusion gets a row. In Python, that is range(8, 385, 8).
        scorer: How two features are compared.
        fit_on: Other people's features, for each model, on which to fit the PCA and the scorer.
        details: Add EER, AUC and TAR to the rows.
        show_folds: Add each fold's accuracy to the rows.
        report: Write an HTML page with the curves and, given `images`, the wrong pairs' pictures.

    The model:
        model: A deploy prototxt, or the name or folder of a model: mobilefacenet if not given.
        weights: The caffemodel, if `model` is a prototxt.
        images: The folder of aligned faces.
        blob: The feature blob, if it is not the net's one output.
        rgb: Feed the net RGB in place of BGR.
        mean: Subtracted from the pixels: one value, or one for each channel. Nets from
            make_prototxt carry their own; for others it is 127.5.
        scale: Multiplies the pixels after the mean. Nets from make_prototxt carry their own; for
            others it is 1/128.
        patch: Feed the net this part of each face, such as eyes.
        batch_size: Images in one pass of the net: 8 if not given, or 128 on a GPU.

    Running:
        precision: bf16 is faster on processors that have it, and needs our own install.
        calibration: For int8: a folder of aligned faces, on which the ranges of values are
            measured.
        runtime: What runs the net. If not given, it is the fastest that gives the same features.
        gpu: The number of the GPU to use in place of the CPU.
        allow_overlap: Go on though images or people that should be unseen were trained on.
        progress: Show progress bars.

    Output:
        json: Also write the results to this JSON file.
        csv: Also write the results' rows to this CSV file.
        force: Replace existing output.

    Example:
        >>> result = facecaffe.lfw_eval("pairs.txt", features="test.h5", pca=["none", 16])
        >>> result.fold_count, 0.5 < result.accuracy <= 1
        (10, True)
        >>> [row["pca"] for row in result.rows()]
        ['none', 16]
        >>> vectors = [[1.0, 0.1], [0.9, 0.0], [0.0, 1.0]]
        >>> facecaffe.lfw_eval([(0, 1, True), (0, 2, False)] * 10, features=vectors).accuracy
        1.0
    """

def cfp_eval(
    protocol: StrPath | Mapping[str, Iterable[Sequence[Any]] | ArrayLike],
    *,
    features: StrPath | Embeddings | ArrayLike | Mapping[str, ArrayLike] | Sequence[StrPath | Embeddings | ArrayLike | Mapping[str, ArrayLike]] | None = None,
    model: StrPath | None = None,
    weights: StrPath | None = None,
    images: StrPath | None = None,
    fusion: Literal['original', 'mirror', 'concat', 'add', 'average', 'max', 'min', 'avg+min', 'all'] | Iterable[Literal['original', 'mirror', 'concat', 'add', 'average', 'max', 'min', 'avg+min', 'all']] | None = (),
    row: str | Iterable[str] | None = (),
    pca: int | str | None | Iterable[int | str | None] = ('auto',),
    sweep: int | Iterable[int] | None = None,
    scorer: Literal['cosine', 'euclidean', 'joint-bayesian', 'routing'] = 'cosine',
    fit_on: StrPath | Embeddings | ArrayLike | Mapping[str, ArrayLike] | Sequence[StrPath | Embeddings | ArrayLike | Mapping[str, ArrayLike]] | None = None,
    details: bool = False,
    show_folds: bool = False,
    report: StrPath | None = None,
    blob: str | None = None,
    rgb: bool | None = None,
    mean: float | Sequence[float] | None = None,
    scale: float | None = None,
    patch: str | None = None,
    batch_size: int | None = None,
    precision: Literal['float32', 'bf16', 'int8'] = 'float32',
    calibration: StrPath | None = None,
    runtime: Literal['openvino', 'onnxruntime', 'pycaffe'] | None = None,
    gpu: int | None = None,
    allow_overlap: bool = False,
    progress: bool = False,
    json: StrPath | None = None,
    csv: StrPath | None = None,
    force: bool = False,
) -> CfpScores:
    r"""Score CFP's frontal-frontal and frontal-profile protocols, as lfw_eval scores pairs.

    Give `features`, or `images` for a model to run on.

    Args:
        protocol: CFP's Protocol folder. Python may also give a dict with the pairs of "FF" and of
            "FP", each as lfw_eval takes them.
        features: Feature files, of the models a, b and so on. Python may also give an N x D array,
            a mapping from name to vector, or Embeddings.
        fusion: How to combine an image's feature with its mirror image's, with a row for each. It
            is concat if not given, or original where there are no mirrors.
        row: Further rows, as expressions such as 'concat(min(a, a.mirror), b)', 'svm(a, b)' or
            'select(5)'.
        pca: A row for each of these: a size, none, or auto, which chooses in the training folds.
        sweep: The sizes for auto to choose among, such as 8:384:8. Without `fusion` or `row`, each
            fusion gets a row. In Python, that is range(8, 385, 8).
        scorer: How two features are compared.
        fit_on: Other people's features, for each model, on which to fit the PCA and the scorer.
        details: Changes nothing here, since CFP's rows always have EER, AUC and TAR.
        show_folds: Add each fold's accuracy to the rows.
        report: Write an HTML page with the curves and, given `images`, the wrong pairs' pictures.

    The model:
        model: A deploy prototxt, or the name or folder of a model: mobilefacenet if not given.
        weights: The caffemodel, if `model` is a prototxt.
        images: The folder of aligned faces.
        blob: The feature blob, if it is not the net's one output.
        rgb: Feed the net RGB in place of BGR.
        mean: Subtracted from the pixels: one value, or one for each channel. Nets from
            make_prototxt carry their own; for others it is 127.5.
        scale: Multiplies the pixels after the mean. Nets from make_prototxt carry their own; for
            others it is 1/128.
        patch: Feed the net this part of each face, such as eyes.
        batch_size: Images in one pass of the net: 8 if not given, or 128 on a GPU.

    Running:
        precision: bf16 is faster on processors that have it, and needs our own install.
        calibration: For int8: a folder of aligned faces, on which the ranges of values are
            measured.
        runtime: What runs the net. If not given, it is the fastest that gives the same features.
        gpu: The number of the GPU to use in place of the CPU.
        allow_overlap: Go on though images or people that should be unseen were trained on.
        progress: Show progress bars.

    Output:
        json: Also write the results to this JSON file.
        csv: Also write the results' rows to this CSV file.
        force: Replace existing output.

    Example:
        >>> vectors = [[1.0, 0.1], [0.9, 0.0], [0.0, 1.0], [0.7, 0.3]]
        >>> frontal = [(0, 1, True), (0, 2, False)] * 10
        >>> profile = [(0, 3, True), (2, 3, False)] * 10
        >>> result = facecaffe.cfp_eval({"FF": frontal, "FP": profile}, features=vectors)
        >>> result.frontal_accuracy, result.accuracy
        (1.0, 1.0)
    """

def energy(
    *,
    out: StrPath,
    model: StrPath | None = None,
    weights: StrPath | None = None,
    heads: str | Iterable[str] | None = (),
    pairs: StrPath | Iterable[Sequence[Any]] | ArrayLike | None = None,
    images: StrPath | None = None,
    keep: int | Iterable[int] | None = (),
    blob: str | None = None,
    rgb: bool | None = None,
    mean: float | Sequence[float] | None = None,
    scale: float | None = None,
    patch: str | None = None,
    batch_size: int | None = None,
    precision: Literal['float32', 'bf16', 'int8'] = 'float32',
    calibration: StrPath | None = None,
    runtime: Literal['openvino', 'onnxruntime', 'pycaffe'] | None = None,
    gpu: int | None = None,
    allow_overlap: bool = False,
    progress: bool = False,
    json: StrPath | None = None,
    csv: StrPath | None = None,
    force: bool = False,
) -> EnergyProfile:
    r"""Plot how much each task's classifier uses each dimension of the feature.

    With `pairs` and `images`, it adds verification accuracy against the number of dimensions kept.

    Args:
        out: The picture to write, as PNG, SVG or PDF.
        heads: The classifiers' layers, with that of identity first. A net from make_prototxt names
            its own.
        pairs: A pairs file. One such as lfw.bin needs no `images`. Python may also give rows of
            (first, second, same), with names.
        keep: The numbers of dimensions to try: each tenth if not given.

    The model:
        model: A deploy prototxt, or the name or folder of a model: mobilefacenet if not given.
        weights: The caffemodel, if `model` is a prototxt.
        images: The folder of aligned faces.
        blob: The feature blob, if it is not the net's one output.
        rgb: Feed the net RGB in place of BGR.
        mean: Subtracted from the pixels: one value, or one for each channel. Nets from
            make_prototxt carry their own; for others it is 127.5.
        scale: Multiplies the pixels after the mean. Nets from make_prototxt carry their own; for
            others it is 1/128.
        patch: Feed the net this part of each face, such as eyes.
        batch_size: Images in one pass of the net: 8 if not given, or 128 on a GPU.

    Running:
        precision: bf16 is faster on processors that have it, and needs our own install.
        calibration: For int8: a folder of aligned faces, on which the ranges of values are
            measured.
        runtime: What runs the net. If not given, it is the fastest that gives the same features.
        gpu: The number of the GPU to use in place of the CPU.
        allow_overlap: Go on though images or people that should be unseen were trained on.
        progress: Show progress bars.

    Output:
        json: Also write the results to this JSON file.
        csv: Also write the results' rows to this CSV file.
        force: Replace existing output.

    Example:
        >>> profile = facecaffe.energy(
        ...     model="run/deploy.prototxt",
        ...     weights="run/snapshot_iter_20.caffemodel",
        ...     heads=["fc6"],
        ...     out="energy.png",
        ... )
        >>> profile.energy["fc6"].shape
        (128,)
    """

def megaface_eval(
    *,
    probes: StrPath | Embeddings | ArrayLike | Mapping[str, ArrayLike],
    distractors: StrPath | Embeddings | ArrayLike | Mapping[str, ArrayLike],
    fusion: Literal['original', 'mirror', 'concat', 'add', 'average', 'max', 'min', 'avg+min'] | None = None,
    probe_list: StrPath | None = None,
    distractor_lists: StrPath | Iterable[StrPath] | None = (),
    probe_noise: StrPath | None = None,
    distractor_noise: StrPath | None = None,
    max_rank: int = 100,
    far: float | Iterable[float] = (1e-06,),
    allow_mixed: bool = False,
    allow_overlap: bool = False,
    seed: int = 0,
    progress: bool = False,
    json: StrPath | None = None,
    csv: StrPath | None = None,
    force: bool = False,
) -> MegaFaceScores:
    r"""Score MegaFace: rank-k by the number of distractors, and TAR at a FAR of one in a million.

    The figures are exact, and the distractors are streamed.

    Args:
        probes: A feature file, with a folder per person. Python may also give Embeddings with their
            people, or a mapping from such paths to vectors.
        distractors: A feature file of other people. Python may also give an N x D array.
        fusion: How to combine an image's feature with its mirror image's. It is concat if not
            given, or original where there are no mirrors.
        max_rank: The length of the cumulative match curve.
        far: The false accept rates at which to give the true accept rate.
        allow_mixed: Accept probes and distractors from two models, preprocessings or aligners.

    The devkit's lists:
        probe_list: The probes and their people, as in facescrub_features_list.json.
        distractor_lists: A list for each set of distractors. Without these, the sets are random
            ones of 10, 100 and so on.
        probe_noise: The probes to replace by their person's mean, as in facescrub_noises.txt.
        distractor_noise: The distractors to leave out, as in megaface_noises.txt.

    Running:
        allow_overlap: Go on though images or people that should be unseen were trained on.
        seed: Fixes everything that is random.
        progress: Show progress bars.

    Output:
        json: Also write the results to this JSON file.
        csv: Also write the results' rows to this CSV file.
        force: Replace existing output.

    Example:
        >>> probes = {"Ann/1": [1, 0.1], "Ann/2": [1, 0], "Bo/1": [0, 1], "Bo/2": [-1, 1]}
        >>> result = facecaffe.megaface_eval(probes=probes, distractors=[[0.1, 1], [1, -1]])
        >>> result.rank1, result.distractors
        (0.75, 2)
    """

def megaface_bin(
    source: StrPath | Embeddings | ArrayLike | Mapping[str, ArrayLike],
    out: StrPath,
    *,
    ending: str,
    fusion: Literal['original', 'mirror', 'concat', 'add', 'average', 'max', 'min', 'avg+min'] | None = None,
    progress: bool = False,
    force: bool = False,
) -> BinConversion:
    r"""Convert between a feature file and the MegaFace devkit's .bin files, one for each image.

    If `source` is a folder it is read, and `out` becomes a feature file. Otherwise `out` becomes a
    folder of .bin files.

    Args:
        source: A feature file, or a folder of .bin files. Python may also give a mapping from name
            to vector, or Embeddings with names.
        out: The folder or the feature file to write.
        ending: What follows each image's full name, such as _mine.bin.
        fusion: How to combine an image's feature with its mirror image's. It is concat if not
            given, or original where there are no mirrors.

    Running:
        progress: Show progress bars.

    Output:
        force: Replace existing output.

    Example:
        >>> facecaffe.megaface_bin("test.h5", "bins", ending="_mine.bin").images
        200
        >>> facecaffe.megaface_bin("bins", "back.h5", ending="_mine.bin").dimensions
        256
    """

def ijba_eval(
    protocol: StrPath,
    *,
    features: StrPath | Embeddings | ArrayLike | Mapping[str, ArrayLike],
    fitted: StrPath | None = None,
    scorer: Literal['cosine', 'routing'] = 'cosine',
    fusion: Literal['original', 'mirror', 'concat', 'add', 'average', 'max', 'min', 'avg+min'] | None = None,
    allow_overlap: bool = False,
    json: StrPath | None = None,
    csv: StrPath | None = None,
    force: bool = False,
) -> IjbaScores:
    r"""Score IJB-A's 1:1 and 1:N protocols, over all the splits that are there.

    Args:
        protocol: The folder that holds IJB-A_11_sets, IJB-A_1N_sets or both.
        features: A feature file whose paths are SUBJECT_ID/FILE. Python may also give a mapping
            from such names to vectors, or Embeddings with names.
        fitted: A scorer from fit_scorer, in place of `scorer`.
        scorer: How two templates are compared.
        fusion: How to combine an image's feature with its mirror image's. It is concat if not
            given, or original where there are no mirrors.

    Running:
        allow_overlap: Go on though images or people that should be unseen were trained on.

    Output:
        json: Also write the results to this JSON file.
        csv: Also write the results' rows to this CSV file.
        force: Replace existing output.

    Example:
        >>> result = facecaffe.ijba_eval("IJB-A", features="ijba.h5")  # doctest: +SKIP
        >>> result.tar, result.rank1  # doctest: +SKIP
    """

def gallery_eval(
    *,
    features: StrPath | Embeddings | ArrayLike | Mapping[str, ArrayLike] | None = None,
    gallery: StrPath | Embeddings | ArrayLike | Mapping[str, ArrayLike] | None = None,
    probes: StrPath | Embeddings | ArrayLike | Mapping[str, ArrayLike] | None = None,
    multi_pie: bool = False,
    labels: StrPath | None = None,
    by: str | ArrayLike | None = None,
    max_rank: int = 100,
    fitted: StrPath | None = None,
    scorer: Literal['cosine', 'routing'] = 'cosine',
    fusion: Literal['original', 'mirror', 'concat', 'add', 'average', 'max', 'min', 'avg+min'] | None = None,
    allow_overlap: bool = False,
    json: StrPath | None = None,
    csv: StrPath | None = None,
    force: bool = False,
) -> GalleryScores:
    r"""Score identification of probes against a gallery, overall and by pose or another label.

    Give `features`, and either `gallery` or `multi_pie`. In Python, the gallery and the probes may
    be the vectors themselves instead, each as Embeddings with people, or a mapping from paths.

    Args:
        features: A feature file of the gallery and the probes. Python may also give a mapping from
            name to vector, or Embeddings with names.
        gallery: The list of the enrolled images.
        probes: The list of the images to identify: all the others if not given.
        multi_pie: Take Multi-PIE's usual protocol from the images' names.
        labels: A table with the column path, and perhaps person.
        by: The column of `labels` to break the figures down by, such as pose. In Python, where the
            probes are vectors, it is a label for each of them.
        max_rank: The length of the cumulative match curve.
        fitted: A scorer from fit_scorer, in place of `scorer`.
        scorer: How two features are compared.
        fusion: How to combine an image's feature with its mirror image's. It is concat if not
            given, or original where there are no mirrors.

    Running:
        allow_overlap: Go on though images or people that should be unseen were trained on.

    Output:
        json: Also write the results to this JSON file.
        csv: Also write the results' rows to this CSV file.
        force: Replace existing output.

    Example:
        >>> gallery = {"Ann/1.jpg": [1, 0], "Bo/1.jpg": [0, 1]}
        >>> probes = {"Ann/2.jpg": [1, 0.2], "Bo/2.jpg": [0.2, 1], "Bo/3.jpg": [1, 0.9]}
        >>> result = facecaffe.gallery_eval(gallery=gallery, probes=probes, by=[0, 0, 90])
        >>> [(row["group"], round(row["rank1"], 2)) for row in result.rows()]
        [('all', 0.67), ('0', 1.0), ('90', 0.0)]
    """

def fit_scorer(
    *,
    features: StrPath,
    out: StrPath,
    scorer: Literal['cosine', 'euclidean', 'joint-bayesian', 'routing'] = 'cosine',
    pca: int | None = None,
    fusion: Literal['original', 'mirror', 'concat', 'add', 'average', 'max', 'min', 'avg+min'] | None = None,
    allow_overlap: bool = False,
    seed: int = 0,
    force: bool = False,
) -> FittedScorer:
    r"""Fit a scorer and its thresholds on labelled faces, for verify, identify and cluster.

    The usual model comes with thresholds, so this is for other models and other kinds of photo.
    Half of the people fit it, and the other half set the thresholds.

    Args:
        features: A file from extract_features, of faces with a folder for each person.
        out: The h5 file to write.
        scorer: How two features are compared.
        pca: Reduce the features to this many dimensions first. Otherwise they are only centred.
        fusion: How an image's feature is joined with its mirror image's. If not given, it is concat
            where the file has mirror features.

    Running:
        allow_overlap: Go on though images or people that should be unseen were trained on.
        seed: Fixes everything that is random.

    Output:
        force: Replace existing output.

    Example:
        >>> fitted = facecaffe.fit_scorer(features="test.h5", out="reduced.h5", pca=32)
        >>> fitted.fusion, round(fitted.lowest_far, 4)
        ('concat', 0.0018)
    """

def verify(
    first: StrPath,
    second: StrPath,
    *,
    far: float = 0.001,
    model: StrPath | None = None,
    weights: StrPath | None = None,
    fitted: StrPath | None = None,
    detector: StrPath | None = None,
    mtcnn: StrPath | None = None,
    aligned: bool = False,
    min_size: int | None = None,
    precision: Literal['float32', 'bf16'] = 'float32',
    runtime: Literal['openvino', 'onnxruntime', 'pycaffe'] | None = None,
    gpu: int | None = None,
    json: StrPath | None = None,
    csv: StrPath | None = None,
    force: bool = False,
) -> PhotoMatch:
    r"""Say whether two photos show the same person.

    It compares the main face of each, and says if there were others. A photo without a face that
    can be judged is an error.

    Args:
        first: A photo.
        second: Another photo.
        far: The false accept rate: how often two people may be taken for one.

    The model:
        model: A deploy prototxt, or the name or folder of a model: mobilefacenet if not given.
        weights: The caffemodel, if `model` is a prototxt.
        fitted: A scorer from fit_scorer, which names its model. Only mobilefacenet needs none.
        detector: What finds the faces: yunet, mtcnn, or the folder of either. It is yunet if not
            given.
        mtcnn: The same as `detector`, with the folder of MTCNN's models.
        aligned: The images are aligned faces already, and need no detector.
        min_size: The side of the smallest face to look for, in pixels. If not given, it follows
            each photo's size.

    Running:
        precision: bf16 is faster on processors that have it, and needs our own install.
        runtime: What runs the net. If not given, it is the fastest that gives the same features.
        gpu: The number of the GPU to use in place of the CPU.

    Output:
        json: Also write the results to this JSON file.
        csv: Also write the results' rows to this CSV file.
        force: Replace existing output.

    Example:
        >>> photo = "faces/synthetic0000/synthetic0000_0001.png"
        >>> match = facecaffe.verify(photo, photo, fitted="scorer.h5", aligned=True, far=0.01)
        >>> match.same, round(match.score, 3)
        (True, 1.0)
    """

def identify(
    gallery: StrPath,
    photos: StrPath | Iterable[StrPath],
    *,
    far: float = 0.01,
    frame_rate: float = 1,
    model: StrPath | None = None,
    weights: StrPath | None = None,
    fitted: StrPath | None = None,
    detector: StrPath | None = None,
    mtcnn: StrPath | None = None,
    aligned: bool = False,
    min_size: int | None = None,
    precision: Literal['float32', 'bf16'] = 'float32',
    runtime: Literal['openvino', 'onnxruntime', 'pycaffe'] | None = None,
    gpu: int | None = None,
    draw: StrPath | None = None,
    report: StrPath | None = None,
    json: StrPath | None = None,
    csv: StrPath | None = None,
    force: bool = False,
    progress: bool = False,
) -> IdentifiedPhotos:
    r"""Name every face in photos and videos from a gallery, or say "unknown".

    Args:
        gallery: A file from gallery_add, or a folder with a folder for each person or with photos
            that are named after them.
        photos: Photos and videos, or folders of them.
        far: The false accept rate: how often a stranger may be given a name.

    The model:
        model: A deploy prototxt, or the name or folder of a model: mobilefacenet if not given.
        weights: The caffemodel, if `model` is a prototxt.
        fitted: A scorer from fit_scorer, which names its model. Only mobilefacenet needs none.
        detector: What finds the faces: yunet, mtcnn, or the folder of either. It is yunet if not
            given.
        mtcnn: The same as `detector`, with the folder of MTCNN's models.
        aligned: The images are aligned faces already, and need no detector.
        min_size: The side of the smallest face to look for, in pixels. If not given, it follows
            each photo's size.

    Running:
        frame_rate: How many frames to take from each second of a video.
        precision: bf16 is faster on processors that have it, and needs our own install.
        runtime: What runs the net. If not given, it is the fastest that gives the same features.
        gpu: The number of the GPU to use in place of the CPU.
        progress: Show progress bars.

    Output:
        draw: Write the photos into this folder, with boxes and names drawn in.
        report: Write a page of the people found to this HTML file.
        json: Write a record for each face to this JSON file.
        csv: Write those records to this CSV file.
        force: Replace existing output.

    Example:
        >>> photo = "faces/synthetic0003/synthetic0003_0001.png"
        >>> found = facecaffe.identify("faces", photo, fitted="scorer.h5", aligned=True, far=0.2)
        >>> found.people
        ['synthetic0003']
    """

def gallery_add(
    gallery: StrPath,
    photos: StrPath | Iterable[StrPath],
    *,
    name: str | None = None,
    model: StrPath | None = None,
    weights: StrPath | None = None,
    fitted: StrPath | None = None,
    detector: StrPath | None = None,
    aligned: bool = False,
    min_size: int | None = None,
    precision: Literal['float32', 'bf16'] = 'float32',
    runtime: Literal['openvino', 'onnxruntime', 'pycaffe'] | None = None,
    gpu: int | None = None,
    progress: bool = False,
) -> GalleryFaces:
    r"""Enrol people in a gallery's file, which is made if there is none.

    It takes one face from each photo, and warns of any that does not look like its person's
    others. A photo that is enrolled already is passed over.

    Args:
        gallery: The gallery's file.
        photos: Photos, or folders of them.
        name: Whom they all show. Without it, people are named after their folders or files.

    The model:
        model: A deploy prototxt, or the name or folder of a model: mobilefacenet if not given.
        weights: The caffemodel, if `model` is a prototxt.
        fitted: A scorer from fit_scorer, which names its model. Only mobilefacenet needs none.
        detector: What finds the faces: yunet, mtcnn, or the folder of either. It is yunet if not
            given.
        aligned: The images are aligned faces already, and need no detector.
        min_size: The side of the smallest face to look for, in pixels. If not given, it follows
            each photo's size.

    Running:
        precision: bf16 is faster on processors that have it, and needs our own install.
        runtime: What runs the net. If not given, it is the fastest that gives the same features.
        gpu: The number of the GPU to use in place of the CPU.
        progress: Show progress bars.

    Example:
        >>> added = facecaffe.gallery_add("a.gallery", "faces", fitted="scorer.h5", aligned=True)
        >>> added.faces, len(added.people)
        (72, 12)
    """

def gallery_list(
    gallery: StrPath,
    *,
    json: StrPath | None = None,
    csv: StrPath | None = None,
    force: bool = False,
) -> GalleryFaces:
    r"""List the people in a gallery's file, with the number and the photo of each face.

    Args:
        gallery: The gallery's file.

    Output:
        json: Also write the results to this JSON file.
        csv: Also write the results' rows to this CSV file.
        force: Replace existing output.

    Example:
        >>> added = facecaffe.gallery_add("b.gallery", "faces", fitted="scorer.h5", aligned=True)
        >>> facecaffe.gallery_list("b.gallery").people["synthetic0003"]
        6
    """

def gallery_remove(
    gallery: StrPath,
    name: str,
    *,
    faces: int | Iterable[int] | None = None,
) -> GalleryFaces:
    r"""Erase a person from a gallery's file, so that their name and features are not in its bytes.

    Args:
        gallery: The gallery's file.
        name: The person, spelt as gallery_list shows them.
        faces: Remove only their faces of these numbers.

    Example:
        >>> added = facecaffe.gallery_add("c.gallery", "faces", fitted="scorer.h5", aligned=True)
        >>> facecaffe.gallery_remove("c.gallery", "synthetic0003").faces
        6
    """

def cluster(
    root: StrPath,
    *,
    far: float = 0.001,
    frame_rate: float = 1.0,
    cache: bool = True,
    model: StrPath | None = None,
    weights: StrPath | None = None,
    fitted: StrPath | None = None,
    detector: StrPath | None = None,
    mtcnn: StrPath | None = None,
    aligned: bool = False,
    min_size: int | None = None,
    precision: Literal['float32', 'bf16'] = 'float32',
    runtime: Literal['openvino', 'onnxruntime', 'pycaffe'] | None = None,
    gpu: int | None = None,
    allow_overlap: bool = False,
    draw: StrPath | None = None,
    report: StrPath | None = None,
    json: StrPath | None = None,
    csv: StrPath | None = None,
    force: bool = False,
    progress: bool = False,
) -> PhotoClusters:
    r"""Group the faces in a folder of photos and videos by person.

    A second run works only on the new photos. If the photos lie in a folder for each person, the
    clusters are also scored against those folders.

    Args:
        root: The folder of photos and videos.
        far: The false accept rate of the threshold at which clusters stop merging. A higher one
            gives fewer and larger clusters.
        cache: Keep the faces of each photo in the user's cache folder, and reuse them.

    The model:
        model: A deploy prototxt, or the name or folder of a model: mobilefacenet if not given.
        weights: The caffemodel, if `model` is a prototxt.
        fitted: A scorer from fit_scorer, which names its model. Only mobilefacenet needs none.
        detector: What finds the faces: yunet, mtcnn, or the folder of either. It is yunet if not
            given.
        mtcnn: The same as `detector`, with the folder of MTCNN's models.
        aligned: The images are aligned faces already, and need no detector.
        min_size: The side of the smallest face to look for, in pixels. If not given, it follows
            each photo's size.

    Running:
        frame_rate: How many frames to take from each second of a video.
        precision: bf16 is faster on processors that have it, and needs our own install.
        runtime: What runs the net. If not given, it is the fastest that gives the same features.
        gpu: The number of the GPU to use in place of the CPU.
        allow_overlap: Go on though images or people that should be unseen were trained on.
        progress: Show progress bars.

    Output:
        draw: Write the photos into this folder, with boxes and names drawn in.
        report: Write a page of the people found to this HTML file.
        json: Write a record for each face to this JSON file.
        csv: Write those records to this CSV file.
        force: Replace existing output.

    Example:
        >>> grouped = facecaffe.cluster("test", fitted="scorer.h5", aligned=True, far=0.01)
        >>> grouped.faces, grouped.labels.shape
        (200, (200,))
        >>> grouped.rows()[0]
        {'path': 'synthetic...png', 'cluster': 1, 'photo': 'test/...png', 'person': 'person 1', ...}
    """

def classify(
    photos: StrPath | Iterable[StrPath],
    *,
    model: StrPath,
    weights: StrPath | None = None,
    root: StrPath | None = None,
    detector: StrPath | None = None,
    mtcnn: StrPath | None = None,
    aligned: bool = False,
    size: tuple[int, int] | None = None,
    batch_size: int | None = None,
    precision: Literal['float32', 'bf16'] = 'float32',
    runtime: Literal['openvino', 'onnxruntime', 'pycaffe'] | None = None,
    gpu: int | None = None,
    allow_overlap: bool = False,
    json: StrPath | None = None,
    csv: StrPath | None = None,
    force: bool = False,
    progress: bool = False,
) -> PredictedClasses:
    r"""Predict gender, pose or any other class that a net has learned, for each face of photos.

    Given a table of labels in place of the photos, it reports accuracy and a confusion matrix.

    Args:
        photos: Photos or aligned faces, folders of them, or one table.
        root: Where the table's paths start, if not in the table's own folder.
        size: The height and width that the training faces were aligned to.

    The model:
        model: A deploy prototxt, or the name or folder of a model.
        weights: The caffemodel, if `model` is a prototxt.
        detector: Take every image for a photo, and find its faces with this: yunet, mtcnn, or the
            folder of either. If not given, yunet searches those that are no aligned faces.
        mtcnn: The same as `detector`, with the folder of MTCNN's models.
        aligned: The images are aligned faces already, and need no detector.
        batch_size: Images in one pass of the net: 8 if not given.

    Running:
        precision: bf16 is faster on processors that have it, and needs our own install.
        runtime: What runs the net. If not given, it is the fastest that gives the same features.
        gpu: The number of the GPU to use in place of the CPU.
        allow_overlap: Go on though images or people that should be unseen were trained on.
        progress: Show progress bars.

    Output:
        json: Also write the results to this JSON file.
        csv: Also write the results' rows to this CSV file.
        force: Replace existing output.

    Example:
        >>> recipe = facecaffe.make_prototxt(
        ...     "gender", data="faces/labels.csv", out="mine", net="small", max_iter=2, batch_size=8
        ... )
        >>> run = facecaffe.train(recipe.solver)
        >>> found = facecaffe.classify("test/labels.csv", model=recipe.deploy, weights=run.weights)
        >>> found.classes["gender"], found.probabilities["gender"].shape
        (['female', 'male'], (200, 2))
        >>> 0 <= found.accuracy <= 1
        True
    """

def predict_keypoints(
    source: StrPath | Iterable[StrPath],
    *,
    model: StrPath,
    weights: StrPath | None = None,
    root: StrPath | None = None,
    detector: StrPath | None = None,
    mtcnn: StrPath | None = None,
    aligned: bool = False,
    specialists: StrPath | None = None,
    flip: bool = True,
    batch_size: int | None = None,
    precision: Literal['float32', 'bf16'] = 'float32',
    runtime: Literal['openvino', 'onnxruntime', 'pycaffe'] | None = None,
    gpu: int | None = None,
    allow_overlap: bool = False,
    picture: StrPath | None = None,
    lookup: StrPath | None = None,
    submission: StrPath | None = None,
    json: StrPath | None = None,
    csv: StrPath | None = None,
    force: bool = False,
    progress: bool = False,
) -> PredictedKeypoints:
    r"""Predict keypoints, with their RMSE in pixels where the source has labels.

    Args:
        source: Photos or framed faces, or folders of them. Or else one Kaggle CSV, h5 file from
            build_h5, or table of landmarks.
        root: Where a table's paths start, if not in the table's own folder.
        specialists: A folder with a folder for each specialist, which replaces its own points.
        flip: Average each prediction with that of the mirror image.

    The model:
        model: A deploy prototxt, or the name or folder of a model.
        weights: The caffemodel, if `model` is a prototxt.
        detector: Take every image for a photo, and find its faces with this: yunet, mtcnn, or the
            folder of either. If not given, yunet searches those that are not framed already.
        mtcnn: The same as `detector`, with the folder of MTCNN's models.
        aligned: The images are framed like the training images, and need no detector.
        batch_size: Images in one pass of the net: 64 if not given.

    Running:
        precision: bf16 is faster on processors that have it, and needs our own install.
        runtime: What runs the net. If not given, it is the fastest that gives the same features.
        gpu: The number of the GPU to use in place of the CPU.
        allow_overlap: Go on though images or people that should be unseen were trained on.
        progress: Show progress bars.

    Output:
        picture: Draw the first faces with their points in this image file.
        lookup: Kaggle's IdLookupTable.csv, which says what `submission` must hold.
        submission: Write the CSV file for Kaggle.
        json: Also write the results to this JSON file.
        csv: Also write the results' rows to this CSV file.
        force: Replace existing output.

    Example:
        >>> built = facecaffe.build_h5("faces/labels.csv", "points.h5", resize=(42, 36))
        >>> recipe = facecaffe.make_prototxt(
        ...     "keypoints", data="points.h5", out="mine", net="small", max_iter=2
        ... )
        >>> run = facecaffe.train(recipe.solver)
        >>> found = facecaffe.predict_keypoints("test", model=recipe.deploy, weights=run.weights)
        >>> found.names, found.pixels.shape
        (['eye1', 'eye2', 'nose', 'mouth1', 'mouth2'], (200, 5, 2))
    """

def net_summary(
    model: StrPath,
    *,
    phase: Literal['TRAIN', 'TEST'] | None = None,
    input: tuple[int, ...] | None = None,
    json: StrPath | None = None,
    picture: StrPath | None = None,
    force: bool = False,
) -> NetSummary:
    r"""List each layer's output shape, parameters and FLOPs, and optionally draw the net.

    FLOPs are counted as in FaceNet's tables: (weights + biases) x output positions, for one image.

    Args:
        model: A deploy or training prototxt, or the name of a model.
        phase: The phase to build the net in. If not given, it is TEST unless only TRAIN has data.
        input: The images' height and width, for when the net's data is not at hand. Put a 1 before
            them for grey images.

    Output:
        json: Also write the results to this JSON file.
        picture: Also draw the net in this PNG, SVG or PDF file.
        force: Replace existing output.

    Example:
        >>> summary = facecaffe.net_summary("run/deploy.prototxt")
        >>> first = summary.layers[1]
        >>> first.type, first.params, first.flops
        ('Convolution', 864, 580608)
    """

def check_net(
    prototxt: StrPath,
    *,
    weights: StrPath | None = None,
    input: tuple[int, ...] | None = None,
) -> NetCheck:
    r"""Find the mistakes in a solver, a net or a whole project that stock Caffe lets through.

    It also says which Caffe is in use and which layers a caffemodel would load. Run it from the
    folder in which you will train. The command's exit status is 1 if it finds a problem. In
    Python, it returns the problems, and raises only if it cannot read a prototxt or the weights.

    Given a folder, it reports on each solver and net in it: what needs convert_prototxt, what
    cannot run, and where their Python layers have Python 2 code. It runs none of the folder's code.

    Args:
        prototxt: A solver, a net, or a project's folder.
        weights: The caffemodel that you will start from, if it is not the one in the solver.
        input: The images' height and width, for when the net's data is not at hand. Put a 1 before
            them for grey images.

    Example:
        >>> check = facecaffe.check_net("run/solver.prototxt")
        >>> check.problems
        []
    """

def convert_prototxt(
    source: StrPath,
    out: StrPath,
    *,
    weights: StrPath | None = None,
    force: bool = False,
) -> ConvertedNet:
    r"""Rewrite a fork's net to stock layers and ours, so that it runs on both Caffes.

    Layer names and blobs stay as they are, so the fork's caffemodel still loads. It knows the
    layers of the face forks, SSD, Faster R-CNN and the usual backbones, and refuses others by name.

    Args:
        source: The fork's prototxt.
        out: The prototxt to write.
        weights: Mend bias_term and group so that they fit this caffemodel.

    Output:
        force: Replace existing output.

    Example:
        >>> from pathlib import Path
        >>> layer = 'layer { name: "norm" type: "Normalize" bottom: "fc5" top: "unit" }'
        >>> _ = Path("fork.prototxt").write_text(layer)
        >>> converted = facecaffe.convert_prototxt("fork.prototxt", "ours.prototxt")
        >>> converted.changes[0].new_type
        'caffe_layers.L2Normalize'
    """

def plot_log(
    logs: StrPath | Iterable[StrPath],
    *,
    out: StrPath | None = None,
    force: bool = False,
) -> LogPlot:
    r"""Plot the loss, accuracy and learning rate from the logs of either Caffe.

    Args:
        logs: One log or more. Save one with `caffe train ... 2> train.log`.

    Output:
        out: The PNG, SVG or PDF file to write. If not given, it is the first log's name plus .png.
        force: Replace existing output.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("a.log").write_text("Iteration 0, loss = 2.5\nIteration 20, loss = 0.4")
        >>> plot = facecaffe.plot_log("a.log")
        >>> plot.out.name, plot.curves[0].values
        ('a.log.png', [2.5, 0.4])
    """

def export_onnx(
    *,
    out: StrPath,
    model: StrPath | None = None,
    weights: StrPath | None = None,
    blob: str | None = None,
    rgb: bool | None = None,
    mean: float | Sequence[float] | None = None,
    scale: float | None = None,
    pixels: bool = False,
    fusion: Literal['original', 'mirror', 'concat', 'add', 'average', 'max', 'min', 'avg+min'] | None = None,
    fitted: StrPath | None = None,
    free_size: bool = False,
    precision: Literal['float32', 'int8'] = 'float32',
    calibration: StrPath | None = None,
    runtime: Literal['openvino', 'onnxruntime'] | None = None,
    force: bool = False,
) -> OnnxModel:
    r"""Export a model to ONNX, with a free batch size, and check it against pycaffe.

    By default the input is the preprocessed image, as in Caffe. With `fusion` or `fitted`, aligned
    faces go in, and embeddings come out whose inner product is the score. The metadata has the
    face template, the colour order and any thresholds. This needs the onnx package, which comes
    with facecaffe's own install, but not with stock Caffe's Python.

    Args:
        pixels: Put the preprocessing into the graph. The input is then N x H x W x C uint8, BGR.
        fusion: Put the mirror image into the graph too, with this way to join the two features, and
            scale the result to length 1. It implies `pixels`.
        free_size: Let the images have any height and width. The net must be fully convolutional.

    The model:
        model: A deploy prototxt, or the name or folder of a model: mobilefacenet if not given.
        weights: The caffemodel, if `model` is a prototxt.
        blob: The one blob to give, in place of the net's own outputs.
        rgb: Feed the net RGB in place of BGR.
        mean: Subtracted from the pixels: one value, or one for each channel. Nets from
            make_prototxt carry their own; for others it is 127.5.
        scale: Multiplies the pixels after the mean. Nets from make_prototxt carry their own; for
            others it is 1/128.
        fitted: A scorer from fit_scorer, which names its model. Its fusion and PCA go into the
            graph, and its thresholds into the metadata. It implies `pixels`.

    Running:
        precision: int8 is faster, and about a quarter of the size. It needs `calibration`.
        calibration: For int8: a folder of aligned faces, on which the ranges of values are
            measured.
        runtime: What runs the check, and what an int8 model is laid out for. If not given, it is
            openvino where that is installed.

    Output:
        out: The ONNX file to write.
        force: Replace existing output.

    Example:
        >>> exported = facecaffe.export_onnx(fitted="scorer.h5", out="model.onnx")  # doctest: +SKIP
        >>> exported.inputs, exported.outputs  # doctest: +SKIP
        ({'data': ('batch', 56, 48, 3)}, {'embedding': ('batch', 256)})
    """
