"""A small project for recognition that needs no outside data.

Each person is one drawn face under fresh noise, and the net is a random projection. So the true
answers are beyond doubt, and the scores can be worked out here.
"""

from types import SimpleNamespace

import numpy as np

import facecaffe
from data_prep.detection.faces import FoundFace
from data_prep.synthetic import write_faces
from face_eval.matcher import Matcher
from face_io.pixels.images import encode_image, read_image
from face_io.placing import geometry
from facecaffe.recognition.photos import cutting, recognizer
from tests.support.pycaffe import input_layer, make_net, randomize_parameters

DEPLOY = input_layer(data=(1, 3, 112, 96))
DEPLOY += 'layer { name: "f" type: "InnerProduct" bottom: "data" top: "f" '
DEPLOY += "inner_product_param { num_output: 32 bias_term: false } }"
ALBUM = {"Ann": 2, "Bo": 5, "Cy": 1, "Di": 4, "Ed": 3}  # The number of photos of each.
GALLERY = ["Ann", "Bo", "Di"]


def write_photos(face, folder, count, random):
    folder.mkdir(parents=True)
    for number in range(count):
        noisy = np.clip(face + random.normal(0, 8, face.shape), 0, 255).astype(np.uint8)
        (folder / f"{number}.png").write_bytes(encode_image(noisy, lossless=True))


def write_project(folder):
    """Fill the folder with the model, a scorer fitted on forty people, an album and a gallery."""
    net = make_net(DEPLOY)
    randomize_parameters(net)
    net.save(folder / "w.caffemodel")
    (folder / "deploy.prototxt").write_text(DEPLOY)

    write_faces(folder / "drawn", people=40 + len(ALBUM), images_each=1)
    drawn = [read_image(file) for file in sorted(folder.glob("drawn/*/*.png"))]
    random = np.random.default_rng(0)
    for number, face in enumerate(drawn[:40]):
        write_photos(face, folder / f"fitting/person{number}", 4, random)
    for (name, count), face in zip(ALBUM.items(), drawn[40:]):
        write_photos(face, folder / "album" / name, count, random)
        if name in GALLERY:
            write_photos(face, folder / "gallery" / name, 2, random)

    model = {"model": folder / "deploy.prototxt", "weights": folder / "w.caffemodel"}
    facecaffe.extract_features(**model, images=folder / "fitting", out=folder / "fitting.h5")
    facecaffe.fit_scorer(features=folder / "fitting.h5", out=folder / "scorer.h5")
    (folder / "empty.png").touch()
    (folder / "square.png").write_bytes(encode_image(np.zeros((250, 250, 3), np.uint8), True))
    np.save(folder / "projection.npy", net.params["f"][0].data)


def expected_score(project, first, second):
    """The cosine of the centred features, each of which is joined with its mirror image's."""
    projection = np.load(project / "projection.npy")
    centre = Matcher.load(project / "scorer.h5").scorer.mean_
    vectors = []
    for photo in first, second:
        planes = (read_image(project / photo).transpose(2, 0, 1) - 127.5) / 128
        sides = [projection @ planes.ravel(), projection @ planes[..., ::-1].ravel()]
        vector = np.concatenate(sides) - centre
        vectors.append(vector / np.linalg.norm(vector))
    return vectors[0] @ vectors[1]


def side_by_side(*photos):
    """A BGR group photo of these aligned faces. None leaves a black gap."""
    gap = np.zeros((112, 96, 3), np.uint8)
    return np.hstack([gap if photo is None else read_image(photo) for photo in photos])


def write_group(path, *photos):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_image(side_by_side(*photos), lossless=True))
    return path


def detect_side_by_side(monkeypatch):
    """A stand-in detector finds the faces of `side_by_side`, and calls flat ones blurred."""

    def find_faces(photo, _detector, _min_size):
        image = photo.at_least(1).image
        faces = []
        for left in range(0, photo.size[1] - 95, 96):
            tile = image[:, left : left + 96]
            if tile.max() > 20:
                points = geometry.as_pairs(geometry.TEMPLATE + left)
                problem = "blurred" if tile.std() < 1 else None
                faces.append(FoundFace(np.array([left, 0, 96, 112]), points, 0.9, problem))
        return faces

    detector = SimpleNamespace(description="side by side")
    monkeypatch.setattr(cutting, "find_faces", find_faces)
    monkeypatch.setattr(recognizer, "make_detector", lambda *_, **__: detector)
