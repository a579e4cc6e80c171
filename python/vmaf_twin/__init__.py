"""VMAF and its sister metrics on the CPU or a GPU.

>>> result = vmaf_twin.score("master.mov", "encode.mp4")
>>> result.pooled["vmaf"]["mean"]
"""

import atexit

from . import _native
from ._errors import DamagedInputError, DeviceError, Error, InputError, OptionError
from ._meter import Meter
from ._result import Result, Results, read_report
from ._score import score

__version__ = _native.VERSION
__all__ = [
    "DamagedInputError",
    "DeviceError",
    "Error",
    "InputError",
    "Meter",
    "OptionError",
    "Result",
    "Results",
    "read_report",
    "score",
]

atexit.register(_native.await_idle_cards)
del atexit
