"""`facecaffe convert_prototxt`, from a checkout."""

from _checkout import run

if __name__ == "__main__":
    run("convert_prototxt")
