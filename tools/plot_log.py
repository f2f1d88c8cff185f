"""`facecaffe plot_log`, from a checkout."""

from _checkout import run

if __name__ == "__main__":
    run("plot_log")
