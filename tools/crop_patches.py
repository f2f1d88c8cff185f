"""`facecaffe crop_patches`, from a checkout."""

from _checkout import run

if __name__ == "__main__":
    run("crop_patches")
