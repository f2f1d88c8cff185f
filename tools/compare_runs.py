"""`facecaffe compare_runs`, from a checkout."""

from _checkout import run

if __name__ == "__main__":
    run("compare_runs")
