"""`facecaffe fit_scorer`, from a checkout."""

from _checkout import run

if __name__ == "__main__":
    run("fit_scorer")
