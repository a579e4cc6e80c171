"""The package's exceptions."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._result import Result, Results


class Error(Exception):
    """The base of the package's exceptions."""


class OptionError(Error, ValueError):
    """A model, a feature, a gate or another option is unknown or out of range."""


class InputError(Error, ValueError):
    """A file, an array or a report cannot be read, or the videos cannot be compared."""


class DamagedInputError(InputError):
    """A file is damaged or cut short part-way. `result` has the scores of what could be decoded."""

    result: Result | Results | None = None


class DeviceError(Error):
    """The back end or the decoder that was asked for cannot run, or its device has failed."""
