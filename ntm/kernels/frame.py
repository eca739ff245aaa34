"""A frame: the numbers of one step, or their gradients, by name. `now.key[head]` is a Vector.

The numbers lie in one plain array, [slot, lane]. A frame is that array's address, and the layout's.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, intrinsic, lower_getattr_generic, models, register_model
from numba.np.arrayobj import make_array, populate_array

from ntm.kernels.lanes import FLOATS, LANES
from ntm.kernels.plan import AXES, WIDTH

Frame = Any
Floats = Any  # a plain float32 array


class FrameType(types.Type):
    def __init__(self) -> None:
        super().__init__("Frame")


FRAME = FrameType()


@register_model(FrameType)
class FrameModel(models.StructModel):
    def __init__(self, manager: Any, kind: FrameType) -> None:
        members = [("numbers", types.CPointer(LANES)), ("layout", types.CPointer(types.int64))]
        super().__init__(manager, kind, members)


def _array_type(axes: int) -> Any:
    return types.Array(LANES, axes, "C")


def _view(context: Any, builder: Any, first: Any, shape: list[Any]) -> Any:
    item = context.get_constant(types.intp, 4 * WIDTH)
    strides = [builder.mul(item, shape[1]), item] if len(shape) == 2 else [item]
    view = make_array(_array_type(len(shape)))(context, builder)
    return populate_array(view, first, shape, strides, item, meminfo=None)._getvalue()


@intrinsic
def frame(_context: Any, numbers: Any, layout: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        made = cgutils.create_struct_proxy(FRAME)(context, builder)
        address = make_array(numbers)(context, builder, values[0]).data
        made.numbers = builder.bitcast(address, FLOATS.as_pointer())
        made.layout = make_array(layout)(context, builder, values[1]).data
        return made._getvalue()

    return FRAME(numbers, layout), build


@infer_getattr
class FrameAttributes(AttributeTemplate):
    key = FRAME

    def generic_resolve(self, _frame: FrameType, name: str) -> Any:
        return _array_type(AXES[name]) if name in AXES else None


@lower_getattr_generic(FrameType)
def _named_part(context: Any, builder: Any, _kind: FrameType, value: Any, name: str) -> Any:
    made = cgutils.create_struct_proxy(FRAME)(context, builder, value)
    row = 3 * list(AXES).index(name)
    start, *shape = (
        builder.load(cgutils.gep(builder, made.layout, row + i)) for i in range(1 + AXES[name])
    )
    return _view(context, builder, builder.gep(made.numbers, [start]), shape)


@intrinsic
def span(_context: Any, whole: Any, start: Any, size: Any) -> Any:
    """`size` Lanes from `start` on, as a Vector. `whole` is a frame, or any contiguous array."""

    def build(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        if whole == FRAME:
            address = cgutils.create_struct_proxy(FRAME)(context, builder, values[0]).numbers
        else:
            address = make_array(whole)(context, builder, values[0]).data
        first = builder.gep(builder.bitcast(address, FLOATS.as_pointer()), [values[1]])
        return _view(context, builder, first, [values[2]])

    return _array_type(1)(whole, types.intp, types.intp), build


@intrinsic
def flat(_context: Any, matrix: Any) -> Any:
    """The rows end to end, as one Vector."""

    def build(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        array = make_array(matrix)(context, builder, values[0])
        return _view(context, builder, array.data, [array.nitems])

    return _array_type(1)(matrix), build
