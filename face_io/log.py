"""The pipeline's one logger, for what a user should hear while a job is still running."""

import logging

log = logging.getLogger("facecaffe")
# Without a handler, Python would print warnings though the program has set up no logging.
log.addHandler(logging.NullHandler())
