"""Kernels in PyTorch's autograd and graphs.

jitkiln imports this by itself when it is needed. Import it yourself only before `torch.export.load`
of a program that has kernels, since that needs the operators which it defines.
"""

import functools
import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from . import _torch_graphs
from ._backward import no_backward
from ._calls import NUMBERS, Call, Slot, Traceable, dtype_of_output, start_of
from ._elements import OTHER_NAMES, scalar_named
from ._outputs import Output

__all__: list[str] = []

PLAIN_TENSORS = (Tensor, torch.nn.Parameter)
TORCH_NAMES = {ours: theirs for theirs, ours in OTHER_NAMES.items() if ours != "bool"}


@functools.lru_cache(maxsize=256)
def dtype_for(dtype: Any) -> Any:
    if isinstance(dtype, torch.dtype):
        return dtype
    scalar = scalar_named(dtype) or ""
    if not isinstance(found := getattr(torch, TORCH_NAMES.get(scalar, scalar), None), torch.dtype):
        raise TypeError(f"PyTorch has no dtype for {dtype!r}; give the Output one of its own")
    return found


def new_tensor(slot: Slot, start: Any, device: Any) -> Any:
    if start is not None:
        return start.clone(memory_format=torch.contiguous_format)
    make = torch.zeros if slot.role == "zeros" else torch.empty
    return make(size=slot.shape, dtype=dtype_for(slot.dtype), device=device)


def launch(call: Call, device: Any, inputs: Sequence[Any]) -> tuple[Any, ...]:
    """`inputs` has what each slot starts from."""
    arrays = [
        new_tensor(slot, start, device) if slot.is_output else start
        for slot, start in zip(call.slots, inputs, strict=True)
    ]
    if _torch_graphs.is_tracing():
        _torch_graphs.record(call, arrays)
    else:
        call.launch(arrays)
    return tuple([arrays[slot.number] for slot in call.slots if slot.is_output])


class KernelFunction(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(call: Call, device: Any, *inputs: Any) -> tuple[Any, ...]:
        return launch(call, device, inputs)

    @staticmethod
    def setup_context(context: Any, inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
        call = context.call = inputs[0]
        if call.backward is not None:
            context.save_for_backward(*call.backward.saved(call, inputs[2:], outputs))

    @staticmethod
    def backward(context: Any, *of_outputs: Any) -> tuple[Any, ...]:
        call, wanted = context.call, context.needs_input_grad[2:]
        if call.backward is None:
            raise no_backward(call)
        # Autograd hands on views, such as one value repeated for the gradient of a sum.
        plain = [each.resolve_conj().resolve_neg().contiguous() for each in of_outputs]
        return None, None, *call.backward.gradients(call, context.saved_tensors, plain, wanted)

    @staticmethod
    def vmap(info: Any, axes: Sequence[Any], call: Call, device: Any, *inputs: Any) -> Any:
        pairs = list(zip(inputs, axes[2:], strict=True))
        rows = [
            KernelFunction.apply(
                call, device, *(x if axis is None else row_of(x, axis, i) for x, axis in pairs)
            )
            for i in range(info.batch_size)
        ]
        return tuple(map(torch.stack, zip(*rows, strict=True))), 0


# Function.apply asks for this at each call, and working it out takes longer than a launch.
vars(KernelFunction.forward)["__signature__"] = inspect.signature(KernelFunction.forward)


def row_of(tensor: Any, axis: int, index: int) -> Any:
    """A copy, since a kernel may count on the alignment of a whole tensor."""
    return tensor.select(axis, index).clone(memory_format=torch.contiguous_format)


def run_if_plain(
    kernel: Traceable, args: Sequence[Any], named: Mapping[str, object]
) -> list[Any] | None:
    """A short cut for `run`, at half its cost. It is for an eager call with numbers, tensors and
    outputs like them, that autograd need not see. For any other it does nothing, and gives None."""
    tensors: list[Any] = []
    places, records = [], torch.is_grad_enabled()
    for index, value in enumerate(args):
        if type(value) in NUMBERS:
            continue
        if type(value) is Output and type(value.like) in PLAIN_TENSORS:
            places.append(index)
            tensors.append(value.like)
        elif type(value) in PLAIN_TENSORS and not (records and value.requires_grad):
            tensors.append(value)
        else:
            return None
    if torch._C._are_functorch_transforms_active():
        return None
    layouts = kernel._resolve(args, named)._layouts
    if len(layouts) != len(args):
        return None
    values = list(args)
    for index in places:
        output, layout = args[index], layouts[index]
        if layout is not None and not layout._may_write:
            return None
        make = tensors[0].new_zeros if output.zeros else tensors[0].new_empty
        values[index] = make(output.shape, dtype=dtype_for(dtype_of_output(output, layout)))
    kernel._launch(*values, **named)
    return [values[index] for index in places]


def run(call: Call, given: Sequence[Any]) -> Sequence[Any]:
    inputs = list(map(start_of, given))
    tensors = [x for x in [getattr(each, "like", each) for each in given] if isinstance(x, Tensor)]
    device = tensors[0].device if tensors else "cuda"
    needs_grad = torch.is_grad_enabled() and any(getattr(x, "requires_grad", 0) for x in inputs)
    if not needs_grad and not torch._C._are_functorch_transforms_active():
        return launch(call, device, inputs)
    if call.backward is None and not call.outputs:
        return launch(call, device, inputs)  # which refuses a tensor that requires grad
    # Autograd follows a write in place as a new tensor that is then copied over the old one.
    asked = [slot.number for slot in call.outputs]
    in_place = call.write_to_copies()
    results = KernelFunction.apply(call, device, *inputs)
    by_number = {slot.number: x for slot, x in zip(call.outputs, results, strict=True)}
    for number in in_place:
        inputs[number].copy_(by_number[number])
    return [by_number[number] for number in asked]
