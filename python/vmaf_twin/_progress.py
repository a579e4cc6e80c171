"""Progress bars."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# It gets the frames so far, and about how many there are if that is known.
Watch = Callable[[int, int | None], object]


@contextmanager
def watching(progress: bool | Watch | None) -> Iterator[Watch]:
    """With `None`, the bar shows in a terminal or a notebook once a second has passed."""
    if callable(progress):
        yield progress
        return
    from tqdm.auto import tqdm

    is_automatic = progress is None
    is_hidden = not (_has_a_viewer() if is_automatic else progress)
    with tqdm(unit=" frames", leave=False, disable=is_hidden, delay=1 if is_automatic else 0) as bar:

        def show(done: int, total: int | None) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show


def _has_a_viewer() -> bool:
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
