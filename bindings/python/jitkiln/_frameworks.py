"""What a launch must know of PyTorch and JAX, beyond their arrays. This imports neither.

The extension makes the quick tests of each launch by itself, and comes here for the rest.
"""

import functools
import sys
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

from ._errors import UnsupportedError


class Probe(NamedTuple):
    """A quick sign that a framework may be tracing. The extension reads these fields."""

    owner: object
    """An int is the address of a C++ function that gives a shared_ptr, which is null if quiet."""
    attribute: str | None
    """The one to read; with none, `owner` is called."""
    quiet: object
    """The very object that this gives while nothing is traced."""


def jit_trace_probe(torch: Any) -> Probe:
    """Through Python, the question costs a twentieth of a launch."""
    import ctypes

    try:
        state = ctypes.CDLL(torch._C.__file__)["_ZN5torch3jit6tracer15getTracingStateEv"]
    except AttributeError:
        return Probe(torch._C._is_tracing, None, False)
    return Probe(ctypes.cast(state, ctypes.c_void_p).value, None, None)


def torch_probes(torch: Any) -> list[Probe]:
    # make_fx, torch.export and symbolic_trace all set this flag, whichever thread they run on.
    fx = torch.fx._symbolic_trace
    flag = "_is_fx_tracing_flag"
    return [
        Probe(fx, flag, False) if hasattr(fx, flag) else Probe(fx.is_fx_tracing, None, False),
        jit_trace_probe(torch),
    ]


def jax_probes(jax: Any) -> list[Probe]:
    core = jax._src.core
    if hasattr(core, "trace_state_strong_ref"):
        return [Probe(core.trace_state_strong_ref, "value", core.eval_trace)]
    return [Probe(core.trace_state_clean, None, True)]


def tracing_probes(name: str, module: object) -> list[Probe] | None:
    """None for a module that lacks its parts, as it does while it is being imported."""
    try:
        return torch_probes(module) if name == "torch" else jax_probes(module)
    except AttributeError:
        return None


def torch_is_tracing(torch: Any) -> bool:
    """False inside an operator that the trace records whole, since the graph will call it."""
    proxies = sys.modules.get("torch.fx.experimental.proxy_tensor")
    if proxies is not None and proxies.get_proxy_mode() is not None:
        return True
    frames = [frame for frame, _ in traceback.walk_stack(sys._getframe())]
    if torch._C._is_tracing():
        return all(f.f_code is not torch.autograd.Function.apply.__code__ for f in frames)
    # symbolic_trace leaves no mark on its thread but its frame. make_fx has the same frame.
    tracers = [f.f_locals.get("self") for f in frames if f.f_code.co_qualname == "Tracer.trace"]
    return any(
        isinstance(tracer, torch.fx.Tracer)
        and not (proxies is not None and isinstance(tracer, proxies.PythonKeyTracer))
        for tracer in tracers
    )


def jax_is_tracing(jax: Any) -> bool:
    """False under grad or vmap alone, which run the function each time that they are called."""
    return not jax._src.core.trace_state_clean() and isinstance(jax.lax.add(0, 0), jax.core.Tracer)


def refuse_tracing(name: str, module: object, label: str) -> None:
    """Called when one of the framework's probes is not quiet."""
    if name == "torch" and torch_is_tracing(module):
        raise UnsupportedError(
            f"{label}: PyTorch is tracing this code, and its graph would leave the launch out; "
            "launch inside a torch.library.custom_op, or outside the traced function"
        )
    if name == "jax" and jax_is_tracing(module):
        raise UnsupportedError(
            f"{label}: JAX is tracing this code, as under jax.jit, and the compiled function would "
            "leave the launch out; launch inside a jax.pure_callback, or outside the traced "
            "function"
        )


def is_jax_array(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("jax"), "Array", ()))


def version_bumper(torch: Any) -> Callable[[tuple[object, ...]], object]:
    """The function that tells autograd that a tuple of tensors has been written."""
    bump: Callable[[object], object] = torch._C._increment_version
    try:
        bump(())
    except (TypeError, RuntimeError):  # older versions take one tensor
        return lambda tensors: list(map(bump, tensors))
    return bump


def torch_is_capturing() -> bool:
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    return cuda is not None and cuda.is_initialized() and bool(cuda.is_current_stream_capturing())


@functools.lru_cache(maxsize=256)
def torch_streams(torch: Any, device: int, current_handle: int) -> tuple[Any, Any]:
    """The current and the default stream, whose objects take microseconds to make."""
    return torch.cuda.current_stream(device), torch.cuda.default_stream(device)


def bring_tensors(tensors: tuple[Any, ...], current_handle: int) -> bool:
    """Makes tensors that may come from the default stream safe to use on the current one.

    A graph cannot wait for work outside it, so during a capture this does nothing, and says False.
    """
    if torch_is_capturing():
        return False
    current, default = torch_streams(sys.modules["torch"], tensors[0].get_device(), current_handle)
    current.wait_stream(default)
    # The allocator uses a recorded stream when the tensor dies. An external one, whose id is its
    # handle, may be gone by then.
    if current.stream_id != current_handle:
        for tensor in tensors:
            tensor.record_stream(current)
    return True
