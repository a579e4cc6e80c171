"""Turns arrays and tensors into single pictures."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from . import _native
from ._errors import InputError

# An array or a tensor, a tuple of three planes, or any other iterable of those.
Frames = Any

_CUDA_DEVICES = (2, 13)
# For DLPack, 1 is CUDA's default stream, which our work on a frame waits for.
_DEFAULT_STREAM = 1


class Picture(NamedTuple):
    planes: list[object]
    depth: int
    is_rgb: bool
    is_copied: bool


def is_array(value: object) -> bool:
    return hasattr(value, "__dlpack__") or hasattr(value, "__array_interface__")


def are_planes(value: Any) -> bool:
    return isinstance(value, tuple) and len(value) == 3 and all(map(is_array, value))


def count(video: Frames) -> int | None:
    """Its number of frames, if that is known before they are read."""
    if are_planes(video):
        return count(video[0])
    if not hasattr(video, "shape"):
        return None
    return 1 if _is_one_frame(video) or not video.shape else int(video.shape[0])


def _is_one_frame(array: Any) -> bool:
    # No picture that can be scored is four pixels wide.
    return len(array.shape) == 2 or (len(array.shape) == 3 and array.shape[2] <= 4)


def _is_one_plane(array: Any) -> bool:
    dimensions = len(getattr(array, "shape", ()))
    return dimensions == 2 or (dimensions == 3 and not _is_one_frame(array))


class Reader:
    """Reads the frames of one video, which must all have one shape."""

    def __init__(self, role: str, bitdepth: int | None) -> None:
        self._role, self._bitdepth = role, bitdepth
        self._shapes: list[tuple[int, ...]] | None = None
        # What the video starts with, if that could also be read in another way.
        self._doubt: str | None = None
        self._largest_sample = 0

    def warnings(self) -> Iterator[dict[str, str]]:
        """For the frames so far, in the form of a report's."""
        if self._doubt:
            yield {"kind": "other", "message": f"the {self._role} starts with {self._doubt}"}
        # The library knows too high a depth by the chroma, which luma alone lacks.
        if len(self._shapes or ()) == 1 and 0 < self._largest_sample < 2 ** ((self._bitdepth or 8) - 2):
            finding = f"has no sample above {self._largest_sample}, so it is very dark or has fewer bits"
            yield {"kind": "wrong-format", "message": f"the {self._role} {finding} than bitdepth={self._bitdepth}"}

    def pictures(self, video: Frames) -> Iterator[Picture]:
        if are_planes(video):
            planes = [_with_shape(plane) for plane in video]
            shapes = [tuple(plane.shape) for plane in planes]
            if len(shapes[0]) not in (2, 3) or any(shape[:-2] != shapes[0][:-2] or len(shape) < 2 for shape in shapes):
                raise self._error(f"has planes of the shapes {shapes}; each must be H x W, or N x H x W with one N")
            for frame in [planes] if len(shapes[0]) == 2 else zip(*planes, strict=True):
                yield self._picture(list(frame), is_rgb=False)
        elif is_array(video):
            array = _with_shape(video)
            if len(array.shape) not in (2, 3, 4):
                raise self._unknown(array)
            if len(array.shape) == 3 and count(array) == 3:
                self._note_doubt("3 x H x W, which is read as three frames of luma; for RGB, pass picture[None]")
            for one in [array] if _is_one_frame(array) else array:
                yield self._of_frame(one, array)
        elif isinstance(video, Iterable) and not isinstance(video, str | bytes):
            if isinstance(video, list) and len(video) == 3 and all(map(_is_one_plane, video)):
                self._note_doubt("a list of three arrays, which are read one after another; give Y, U and V as a tuple")
            for part in video:
                yield from self.pictures(part)
        else:
            raise TypeError(f"the {self._role} must be arrays or tensors, not {type(video).__name__}")

    def _note_doubt(self, start: str) -> None:
        if self._shapes is None:
            self._doubt = start

    def _of_frame(self, frame: Any, whole: Any) -> Picture:
        shape = tuple(frame.shape)
        if len(shape) == 2:
            return self._picture([frame], is_rgb=False)
        if shape[2] in (1, 3):
            channels = [frame[:, :, channel] for channel in range(shape[2])]
        elif shape[0] in (1, 3) and len(whole.shape) == 4:
            channels = list(frame)
        else:
            raise self._unknown(whole)
        # As in FFmpeg, the planes of RGB are G, B and R.
        return self._picture(channels[1:] + channels[:1], is_rgb=len(channels) == 3)

    def _picture(self, planes: list[Any], is_rgb: bool) -> Picture:
        shapes = [tuple(plane.shape) for plane in planes]
        if shapes != (self._shapes or shapes):
            raise self._error(
                f"changes from planes of {self._shapes} to {shapes}; give Y, U and V as a tuple, and not as a list"
            )
        self._shapes = shapes
        depth = self._depth(planes[0])
        if hasattr(planes[0], "__dlpack_device__") and planes[0].__dlpack_device__()[0] in _CUDA_DEVICES:
            capsules, are_copied = zip(*map(_on_card, planes), strict=True)
            return Picture(list(capsules), depth, is_rgb, any(are_copied))
        return Picture([self._on_host(plane, depth) for plane in planes], depth, is_rgb, False)

    def _depth(self, plane: Any) -> int:
        kind = str(getattr(plane.dtype, "name", plane.dtype)).removeprefix("torch.")
        if kind == "uint8" and self._bitdepth in (None, 8):
            return 8
        # PyTorch can do little with uint16, so its users keep samples as int16.
        if kind in ("uint16", "int16") and self._bitdepth not in (None, 8):
            return self._bitdepth or 0
        if kind in ("uint8", "uint16", "int16"):
            wanted = "8" if kind == "uint8" else "of 9 to 16, such as bitdepth=10"
            raise self._error(f"is {kind}, which needs a bitdepth {wanted}")
        raise self._error(
            f"is {kind}, but must be uint8, or uint16 with a bitdepth; scale and round floats to their samples first"
        )

    def _on_host(self, plane: Any, depth: int) -> object:
        # The `vmaf` command imports this module too, and must start with no thread of NumPy's.
        import numpy as np

        array = plane if isinstance(plane, np.ndarray) else np.from_dlpack(plane)
        # A copy costs little beside the scoring, and lets the caller use its buffer again.
        copy = np.array(array, dtype=array.dtype.newbyteorder("="), order="C")
        if depth > 8 and copy.size:
            largest = int(copy.view(np.uint16).max())
            if largest >> depth:
                raise self._error(f"has the sample {largest}, which does not fit in {depth} bits")
            self._largest_sample = max(self._largest_sample, largest)
        return copy.__dlpack__()

    def _unknown(self, array: Any) -> InputError:
        return self._error(
            f"has the shape {tuple(array.shape)}, but must be luma as N x H x W, RGB as N x H x W x 3 or "
            "N x 3 x H x W, or a tuple of three planes"
        )

    def _error(self, fault: str) -> InputError:
        return InputError(f"the {self._role} {fault}")


def _with_shape(array: Any) -> Any:
    """Pillow's images, for one, only convert to arrays."""
    if hasattr(array, "shape"):
        return array
    import numpy as np

    return np.from_dlpack(array) if hasattr(array, "__dlpack__") else np.asarray(array)


def _on_card(plane: Any) -> tuple[object, bool]:
    """Its capsule, and whether it had to be copied, as one channel of interleaved RGB has."""
    capsule = plane.__dlpack__(stream=_DEFAULT_STREAM)
    if _native.is_readable(capsule):
        return capsule, False
    copy = plane.contiguous() if hasattr(plane, "contiguous") else plane.copy()
    return copy.__dlpack__(stream=_DEFAULT_STREAM), True
