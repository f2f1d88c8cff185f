"""`facecaffe make_pairs`, from a checkout."""

from _checkout import run

if __name__ == "__main__":
    run("make_pairs")
