"""`facecaffe gallery_remove`, from a checkout."""

from _checkout import run

if __name__ == "__main__":
    run("gallery_remove")
