"""A number that is eight numbers: one for each of eight sequences, in one vector register.

The kernels are written as if for one sequence. Their arithmetic is on `Lanes`, so each line runs
for eight at once, however few units, rows or columns there are. This file teaches Numba the type.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from ntm.kernels.plan import WIDTH

# Annotations for the reader. Numba infers the real types.
Lanes = Any
Vector = Any  # an array of Lanes
Function = TypeVar("Function", bound=Callable[..., Any])

FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
# Kernels allocate nothing, so they can do without reference counts, which cost more than the maths.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def stage(function: Function) -> Function:
    """Compile a part of a kernel."""
    return njit(no_cpython_wrapper=True, **OPTIONS)(function)


def inline(function: Function) -> Function:
    """Compile a formula into every loop that uses it."""
    return njit(no_cpython_wrapper=True, forceinline=True, **OPTIONS)(function)


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


LANES = LanesType()


@register_model(LanesType)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, FLOATS)


def _widen(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The arguments as vectors: a plain number is rounded to float32 and put in every lane."""
    vectors = []
    for value, kind in zip(values, signature.args, strict=True):
        if kind != LANES:
            number = context.cast(builder, value, kind, types.float32)
            first = builder.insert_element(FLOATS(None), number, ir.IntType(32)(0))
            value = builder.shuffle_vector(first, first, INTEGERS(None))
        vectors.append(value)
    return vectors


def _emit(build: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, *call: build(builder, *_widen(context, builder, *call))


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, values)


def _define_operator(instruction: str, *operators: Callable[..., Any]) -> None:
    class Typing(AbstractTemplate):
        def generic(self, kinds: Any, _keywords: Any) -> Any:
            return LANES(*kinds) if LANES in kinds else None

    # "contract" allows a fused multiply-add, and no other change to the order of operations.
    emit = _emit(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    for symbol in operators:
        infer_global(symbol)(type(Typing.__name__, (Typing,), {}))
        for kinds in (LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType):
            lower_builtin(symbol, *kinds)(emit)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv)


@intrinsic
def spread(_context: Any, number: Any) -> Any:
    """The same number in every lane."""
    return LANES(number), _emit(lambda _builder, vector: vector)


@intrinsic
def total(_context: Any, x: Any) -> Any:
    """The sum of the lanes, as a plain number."""

    def build(builder: Any, vector: Any) -> Any:
        for half in (WIDTH >> level for level in range(1, WIDTH.bit_length())):
            partners = INTEGERS([lane ^ half for lane in range(WIDTH)])
            vector = builder.fadd(vector, builder.shuffle_vector(vector, vector, partners))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float32(x), _emit(build)


@intrinsic
def if_less(_context: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then if a < b else otherwise`, lane by lane."""
    return LANES(a, b, then, otherwise), _emit(
        lambda builder, a, b, *choices: builder.select(builder.fcmp_ordered("<", a, b), *choices)
    )


@intrinsic
def sqrt(_context: Any, x: Any) -> Any:
    return LANES(x), _emit(lambda builder, x: _call(builder, "sqrt", FLOATS, x))


@intrinsic
def from_bits(_context: Any, x: Any) -> Any:
    """The float whose bits are the integer x."""
    return LANES(x), _emit(lambda builder, x: builder.bitcast(builder.fptosi(x, INTEGERS), FLOATS))


@intrinsic
def to_bits(_context: Any, x: Any) -> Any:
    """The integer that has the bits of x, rounded to a float."""
    return LANES(x), _emit(lambda builder, x: builder.sitofp(builder.bitcast(x, INTEGERS), FLOATS))
