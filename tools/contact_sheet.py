"""`facecaffe contact_sheet`, from a checkout."""

from _checkout import run

if __name__ == "__main__":
    run("contact_sheet")
