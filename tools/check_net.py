"""`facecaffe check_net`, from a checkout."""

from _checkout import run

if __name__ == "__main__":
    run("check_net")
