"""Extraction's workers, started from a process that has just trained on several threads."""

import subprocess

from data_prep.synthetic import write_faces

# There is no `__main__` guard, on purpose.
SCRIPT = """
import sys
import threading

import numpy as np

import facecaffe
from face_io.parallel import map_chunks
from facecaffe.recognition import extraction


def watched(*arguments, **options):
    if options.get("processes"):
        print("forked" if options["forked"] else "new")
    return map_chunks(*arguments, **options)


extraction.map_chunks = watched
recipe = facecaffe.make_prototxt(
    "softmax", data=sys.argv[1], out="run", net="small", max_iter=2, batch_size=8
)
run = facecaffe.train(recipe.solver)
np.ones((500, 500)) @ np.ones((500, 500))


def extract(workers):
    return facecaffe.extract_features(
        model=recipe.deploy,
        weights=run.weights,
        images="faces",
        out="f.h5",
        force=True,
        workers=workers,
        runtime="pycaffe",
    ).features


def compare():
    features = extract(workers=2)
    print(np.abs(features - alone).max() < 1e-4 * np.abs(alone).max())


alone = extract(workers=1)
compare()
thread = threading.Thread(target=compare)
thread.start()
thread.join()
"""


def test_workers_are_forked_only_from_a_lone_thread_and_do_not_hang(
    any_caffe, small_lmdbs, tmp_path
):
    write_faces(tmp_path / "faces", people=26, images_each=10, seed=1)
    (tmp_path / "script.py").write_text(SCRIPT)
    done = subprocess.run(
        [any_caffe.bin / "python", "script.py", small_lmdbs[0]],
        env={**any_caffe.env, "OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.stdout.splitlines() == ["forked", "True", "new", "True"], done.stderr
