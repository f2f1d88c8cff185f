"""The papers' claims as experiments on CelebA. Run `python -m benchmarks.claims --help`."""
