"""Runs the Python examples of one page of the manual, in order, in the current folder.

usage: pages.py PAGE.md. It fails if an example raises, or shows other output than the page does.
"""

import doctest
import re
import sys
from pathlib import Path

BLOCK = re.compile(r"^```(python|pycon)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def main(page):
    text = Path(page).read_text("utf-8")
    names = {"__name__": "__main__"}
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start(2))
        if block[1] == "python":
            exec(compile("\n" * line + block[2], page, "exec"), names)
        else:
            example = doctest.DocTestParser().get_doctest(block[2], names, page, page, line)
            assert example.examples, f"{page}:{line}: a pycon block needs >>>"
            runner.run(example, clear_globs=False)
            names = example.globs
    sys.exit(runner.failures)


if __name__ == "__main__":
    main(sys.argv[1])
