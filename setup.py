import runpy
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
PIPELINE = [
    "facecaffe",
    "face_eval",
    "caffe_layers",
    "data_prep",
    "face_io",
    "facecaffe_files",
]
CAFFE_PROGRAMS = [
    "compute_image_mean",
    "convert_imageset",
    "extract_features",
    "upgrade_net_proto_binary",
    "upgrade_net_proto_text",
    "upgrade_solver_proto_text",
]

# The pipeline needs the same libraries on either Caffe, so they are listed once.
pipeline_requirements = [
    line
    for line in (HERE / "requirements-stock.txt").read_text().splitlines()
    if line and not line.startswith("#")
]

setup(
    name="facecaffe",
    version=runpy.run_path(str(HERE / "facecaffe/catalog.py"))["VERSION"],
    description="A face recognition pipeline for Caffe, and a pip-installable Caffe on PyTorch",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    # conda-forge's Caffe ends at Python 3.8, so pip can never overwrite it with ours.
    python_requires=">=3.10",
    packages=[
        *find_packages(include=[f"{name}*" for name in PIPELINE]),
        *find_packages("engine"),
        "facecaffe.prototxt",
    ],
    package_dir={
        "caffe": "engine/caffe",
        "caffe_launcher": "engine/caffe_launcher",
        "facecaffe.prototxt": "prototxt",
    },
    package_data={
        "": ["py.typed", "*.pyi"],
        "face_eval.verification": ["*.html"],
        "facecaffe.recognition.showing": ["*.html"],
        "caffe": ["imagenet/*"],
        "caffe.proto": ["*.proto"],
        "facecaffe.prototxt": ["*/*.prototxt"],
    },
    install_requires=[
        *pipeline_requirements,
        "onnx>=1.16",
        "openvino>=2026.4",
        "protobuf>=4.25",
        "psutil>=5.9",
        "scikit-image>=0.21",
        "torch>=2.11",
    ],
    extras_require={
        "draw": ["pydot"],
        "leveldb": ["plyvel"],
        "onnxruntime": ["onnxruntime"],
        "dev": [
            "faiss-cpu",
            "hypothesis",
            "import-linter",
            "mkdocs<2",
            "mypy",
            "onnxruntime",
            "pandas",
            "plyvel",
            "pydot",
            "pytest",
            "pytest-xdist",
            "pytorch-metric-learning",
            "ruff",
            "types-protobuf",
            "types-psutil",
            "types-PyYAML",
            "types-tabulate",
            "types-tqdm",
        ],
    },
    entry_points={
        "console_scripts": [
            "caffe = caffe_launcher:main",
            "facecaffe = facecaffe.cli.main:main",
            *(f"{name} = caffe_launcher:program" for name in CAFFE_PROGRAMS),
        ],
    },
)
