"""With this folder on PYTHONPATH, every Python that starts has the stand-in for a GPU."""

from tests.gpu import stand_in

_for_good = stand_in.installed()
_for_good.__enter__()
