"""Descriptors for the tensor memory accelerator."""

from collections.abc import Sequence

from . import _native
from ._values import Descriptor, HostValue


class TensorMap:
    """A tiled CUtensorMap of a device array, for a `const __grid_constant__ CUtensorMap` parameter.

    It keeps the array alive, and a launch orders the array as it would an argument. Device code
    gives its coordinates in reverse: the array's last dimension, which is contiguous, comes first.

    box: the size of a tile, in the order of the array's shape.
    steps: take every nth element, in the same order.
    swizzle_bytes: 0, 32, 64 or 128.
    l2_promotion_bytes: 0, 64, 128 or 256.
    fill_nan: elements outside the array read as NaN, and not as 0.
    read_only: a promise that kernels only load through it. Else a launch counts as a write.
    """

    def __init__(
        self,
        array: object,
        box: Sequence[int],
        *,
        steps: Sequence[int] | None = None,
        swizzle_bytes: int = 0,
        l2_promotion_bytes: int = 0,
        fill_nan: bool = False,
        read_only: bool = False,
    ) -> None:
        settings = {
            "box": box,
            "steps": [1] * len(box) if steps is None else steps,
            "swizzle_bytes": swizzle_bytes,
            "l2_promotion_bytes": l2_promotion_bytes,
            "fill_nan": bool(fill_nan),
        }
        data, address, is_read_only = _native.tensor_map_encode(array, settings)
        if is_read_only and not read_only:
            raise ValueError(
                "the array is read-only, and a kernel can store through a tensor map; "
                "give read_only=True if it only loads"
            )
        value = HostValue(memoryview(data), 0, len(data))
        self._descriptor = Descriptor(value, array, address, not read_only)

    def __bytes__(self) -> bytes:
        return self._descriptor.value.data.tobytes()
