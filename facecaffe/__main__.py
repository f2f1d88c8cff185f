"""`python -m facecaffe` is the `facecaffe` command."""

from facecaffe.cli.main import main

if __name__ == "__main__":
    main()
