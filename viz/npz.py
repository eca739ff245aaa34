"""The .npz trace format, in which anyone's NTM can be opened. See docs/debugger.md."""

import io
import zipfile
import zlib
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ntm.config import MAX_ROWS
from ntm_base.files import MEGABYTE, check_size
from ntm_base.messages import Place, UserError
from viz.recording import HEAD, Array, Recording

VERSION = 1
MAX_BYTES = 320 * MEGABYTE  # of a trace, unpacked
MAX_EXTRAS = 4
MAX_HEADS = 32
LIMITS = {"step": 20_000, "row": MAX_ROWS, "unit": 4096, "layer": 16}
MAX_AXIS = 256  # any other
# The axes after [step]. Axes of one name must agree across arrays.
AXES = {
    "input": ("channel",),
    "target": ("bit",),
    "output": ("bit",),
    "memory": ("row", "column"),
    "controller.hidden": ("layer", "unit"),
    **dict.fromkeys(["mask", "phase", "source", "value"], ()),
}
HEAD_AXES = {
    "shift": ("offset",),
    **dict.fromkeys(["strength", "gate", "sharpness"], ()),
    **dict.fromkeys(["key", "vector", "erase", "add"], ("column",)),
    **dict.fromkeys(["content", "gated", "shifted", "weighting"], ("row",)),
}


def to_bytes(recording: Recording) -> bytes:
    arrays = {**recording.arrays, **{f"initial.{n}": a for n, a in recording.initial.items()}}
    out = io.BytesIO()
    np.savez_compressed(
        out, allow_pickle=False, format=VERSION, item_steps=recording.item_steps, **arrays
    )
    return out.getvalue()


def from_bytes(data: bytes, name: str) -> Recording:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(sum(part.file_size for part in archive.infolist()), MAX_BYTES, name)
        with np.load(io.BytesIO(data), allow_pickle=False) as file:
            arrays = dict(file)
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, OSError, MemoryError):
        raise UserError(
            "this is not an .npz file of plain arrays. Save it with numpy.savez, without objects.",
            Place(name),
        ) from None
    return from_arrays(arrays, name)


def from_arrays(given: Mapping[str, ArrayLike], name: str, sequence: int = 0) -> Recording:
    """Known arrays may have a batch axis first. Names that are not known are passed over."""
    place = Place(name)
    if _whole_number(given, "format", place) > VERSION:
        raise UserError("this trace is from a later release. Update NTM Lab to open it.", place)
    sizes: dict[str, tuple[int, str]] = {}
    arrays, initial = {}, {}
    for key, value in given.items():
        short, array = key.removeprefix("initial."), np.asarray(value)
        axes = _axes(short, array)
        if axes is None:
            continue
        if short == key:
            arrays[key] = _checked(key, array, ("step", *axes), sequence, sizes, place)
        else:
            initial[short] = _checked(key, array, axes, sequence, sizes, place)
    recording = Recording(arrays, initial, max(1, _whole_number(given, "item_steps", place)))
    if not (recording.heads or any(AXES.get(key) for key in arrays)):
        raise UserError(
            "it has no array to show. Name one input, output, memory or read0.weighting.", place
        )
    if len(recording.heads) > MAX_HEADS or sum(k.startswith("extra.") for k in arrays) > MAX_EXTRAS:
        raise UserError(
            "a trace may have {heads} heads and {extras} extra arrays.",
            place,
            heads=MAX_HEADS,
            extras=MAX_EXTRAS,
        )
    if "source" in arrays:
        arrays["source"] = arrays["source"].clip(-1, recording.steps - 1).astype(int)
    return recording


def _axes(key: str, array: Array) -> tuple[str, ...] | None:
    kind, _dot, rest = key.partition(".")
    if kind == "extra":
        return (key,) if array.ndim > 1 else ()
    if HEAD.match(key):
        return HEAD_AXES.get(rest)
    return () if kind == "value" and rest else AXES.get(key)


def _checked(
    key: str,
    array: Array,
    axes: tuple[str, ...],
    sequence: int,
    sizes: dict[str, tuple[int, str]],
    place: Place,
) -> Array:
    if key == "controller.hidden" and array.ndim == 2:
        array = array[:, None]
    if len(axes) == 1 and array.ndim > 1 and array.shape[-1] == 1 and array.shape[-2] > 1:
        array = array[..., 0]  # many implementations keep a scalar as a vector of one
    if array.ndim == len(axes) + 1 and sequence < len(array):
        array = array[sequence]
    if array.ndim != len(axes) or not array.size:
        raise UserError(
            "{name} must be [{axes}], not {shape}.",
            place,
            name=key,
            axes=", ".join(axes),
            shape=list(array.shape),
        )
    for axis, size in zip(axes, array.shape, strict=True):
        expected, witness = sizes.setdefault(axis, (size, key))
        values = {"name": key, "axis": axis, "size": size}
        if size != expected:
            raise UserError(
                "the {axis} axis has {size} entries in {name}, but {expected} in {other}.",
                place,
                expected=expected,
                other=witness,
                **values,
            )
        if size > (limit := LIMITS.get(axis, MAX_AXIS)):
            raise UserError(
                "the {axis} axis has {size} entries in {name}, and the limit is {limit}.",
                place,
                limit=limit,
                **values,
            )
    if key == "phase":
        return array.astype("U24")
    if array.dtype.kind not in "biuf":
        raise UserError("{name} must hold numbers.", place, name=key)
    bad = np.argwhere(~(np.abs(array) < 1e15))
    if len(bad):
        raise UserError(
            "{name} holds NaN or a huge number at {index}.", place, name=key, index=bad[0].tolist()
        )
    return array.astype(np.float32, copy=False)


def _whole_number(given: Mapping[str, ArrayLike], key: str, place: Place) -> int:
    value = np.asarray(given.get(key, 1))
    if value.size != 1 or value.dtype.kind not in "iu":
        raise UserError("{name} must be one whole number.", place, name=key)
    return int(value.item())
