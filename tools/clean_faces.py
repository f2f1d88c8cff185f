"""`facecaffe clean_faces`, from a checkout."""

from _checkout import run

if __name__ == "__main__":
    run("clean_faces")
