"""The public data and models that can be downloaded: addresses, checksums and terms."""

from __future__ import annotations

from typing import NamedTuple


class Remote(NamedTuple):
    """One published file, with the name that it gets here."""

    name: str
    url: str
    sha256: str


class Package(NamedTuple):
    """Files that go together, and the terms on which they may be used."""

    terms: str
    files: list[Remote]


_FIGSHARE = "https://ndownloader.figshare.com/files"
_GITHUB = "https://raw.githubusercontent.com"
_MTCNN = (
    f"{_GITHUB}/kpzhang93/MTCNN_face_detection_alignment/"
    "4617f55b08846aea1b2328e9c12e48df91b3d725/code/codes/MTCNNv2/model"
)
_MOBILEFACENET = (
    f"{_GITHUB}/1976277169/imistyrain-MobileFaceNet/2dd5e14cc2d0d6ba6768c7321cc2c0bfc72f9a2b/caffe"
)
_YUNET = f"{_GITHUB}/ShiqiYu/libfacedetection.train/0047ac24afb1a50a0c6105001c89d1b5b805dbf1/onnx"
_MTCNN_SUMS = {
    "det1.caffemodel": "d6085e7f48ba7e6b6f1b58964595f6bce5b97bcc4866751f7b4bdc98f920c096",
    "det1.prototxt": "adc1756d8515d3ca3a6a186c0fadab66fcae04bd8d3c6388e2fe8797a626dde4",
    "det2.caffemodel": "39b20f7a57bb8176cc9466cea4dfd52da6a6f876de60c7ab222a309f2d0ca08c",
    "det2.prototxt": "077686e89e606354f425366afdb2018777d93c6450b50e2c12301f8a97f6bb47",
    "det3.caffemodel": "9d6098829a4d6d318f37cec42142465637fafe4c673f2e93b69495bf7ca23d2d",
    "det3.prototxt": "a8385a3aad241acf5902b79466f9a359ea9f03a3b6dcbe1e1efa050908cf7d04",
    "det4.caffemodel": "23dfa3f889a8dd5d1ffe7429229270892bcb19221ede13aaac8896ea060bfb76",
    "det4.prototxt": "a742853593551a25be2a23f4e2d20a7af976ce1dbb581de6d730776ae553b625",
}

MOBILEFACENET_WEIGHTS = Remote(
    "mobilefacenet.caffemodel",
    f"{_MOBILEFACENET}/mobilefacenet.caffemodel",
    "030b6728447dc22041b5ab274c17dfe6bd249fe3d7f2dfd5c0727a303084c94c",
)
MOBILEFACENET_PROTOTXT = Remote(
    "mobilefacenet_deploy.prototxt",
    f"{_MOBILEFACENET}/mobilefacenet_deploy.prototxt",
    "74c20860caee47289e65cb6c03cd747038eb5aeb2e4668bb74a7d7edfd50e4cf",
)

PACKAGES = {
    "lfw": Package(
        "Labeled Faces in the Wild (Huang et al. 2007), for research. These are photos of real "
        "people, whose rights stay with their owners.",
        [
            Remote(
                "lfw.tgz",
                f"{_FIGSHARE}/5976018",
                "055f7d9c632d7370e6fb4afc7468d40f970c34a80d4c6f50ffec63f5a8d536c0",
            ),
            Remote(
                "pairs.txt",
                f"{_FIGSHARE}/5976006",
                "ea42330c62c92989f9d7c03237ed5d591365e89b3e649747777b70e692dc1592",
            ),
            Remote(
                "pairsDevTest.txt",
                f"{_FIGSHARE}/5976009",
                "7cb06600ea8b2814ac26e946201cdb304296262aad67d046a16a7ec85d0ff87c",
            ),
            Remote(
                "pairsDevTrain.txt",
                f"{_FIGSHARE}/5976012",
                "1d454dada7dfeca0e7eab6f65dc4e97a6312d44cf142207be28d688be92aabfa",
            ),
        ],
    ),
    "mtcnn": Package(
        "MTCNN (Zhang et al. 2016), under the MIT licence.",
        [Remote(name, f"{_MTCNN}/{name}", sha256) for name, sha256 in _MTCNN_SUMS.items()],
    ),
    "yunet": Package(
        "YuNet (Wu et al. 2023), under the Apache 2.0 licence.",
        [
            Remote(
                "yunet_n_dynamic.onnx",
                f"{_YUNET}/yunet_n_dynamic.onnx",
                "104ee26c71d5c270ce79a6b3dced91c91013260d29a6bf18f9296c5b8c4c2b12",
            )
        ],
    ),
    "mobilefacenet": Package(
        "MobileFaceNet (Chen et al. 2018), as trained in imistyrain/MobileFaceNet. "
        "No licence is stated, so treat it as for research only.",
        [MOBILEFACENET_WEIGHTS, MOBILEFACENET_PROTOTXT],
    ),
}
