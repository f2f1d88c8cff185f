"""`facecaffe ijba_eval`, from a checkout."""

from _checkout import run

if __name__ == "__main__":
    run("ijba_eval")
