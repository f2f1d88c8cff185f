"""`facecaffe build_h5`, from a checkout."""

from _checkout import run

if __name__ == "__main__":
    run("build_h5")
