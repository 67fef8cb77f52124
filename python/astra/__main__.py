"""The `astra` command of an installed package."""

import os
import signal
import sys

from . import _core
from ._commands import PROGRAM


def main() -> int:
    # As in the program itself, Ctrl-C ends the process at once, but never within a write.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return int(_core.main([os.fsencode(word) for word in sys.argv[1:]], PROGRAM))


if __name__ == "__main__":
    sys.exit(main())
