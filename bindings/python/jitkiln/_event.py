"""Points in streams, for ordering and timing."""

from . import _native
from ._device import DeviceLike, StreamLike, ordinal_of


class Event:
    """A point in a stream of its device. The default `stream` is that of a launch.

    timing: False makes it cheaper, and good for ordering alone.
    """

    def __init__(self, device: DeviceLike = None, *, timing: bool = True) -> None:
        self._handle: _native.EventHandle = _native.event_create(ordinal_of(device), not timing)

    def __reduce__(self) -> str:
        raise TypeError("an Event cannot be copied or pickled")

    def record(self, stream: StreamLike | None = None) -> None:
        """Moves the event to the end of the work that is on the stream now."""
        _native.event_record(self._handle, _native.find_stream(stream))

    def order_before(self, stream: StreamLike | None = None) -> None:
        """Makes later work on the stream wait for the event. The host does not wait."""
        _native.stream_wait_event(_native.find_stream(stream), self._handle)

    def synchronize(self) -> None:
        _native.event_synchronize(self._handle)

    def is_done(self) -> bool:
        return bool(_native.event_is_done(self._handle))

    def seconds_since(self, start: "Event") -> float:
        """Waits for both, and gives the GPU's time between them."""
        return _native.event_get_seconds_since(self._handle, start._handle)
