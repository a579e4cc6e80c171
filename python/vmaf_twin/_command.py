"""The `vmaf` command."""

import signal
import sys

from . import _native


def main() -> int:
    # The command handles Ctrl-C as any program does, and Python's handler would only note it.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(sys.argv)
