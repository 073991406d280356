"""The bodies of the Open Inference Protocol, with tensors in JSON or in its binary extension."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..backends.session import Feed
from ..channel import Json
from ..models.onnx_graph import Interface, Tensor
from ..predicting.calling import Array

# Which kinds of NumPy's the values in JSON may have, for each kind of input.
ALLOWED = {"b": "b", "i": "iu", "u": "iu", "f": "fiu", "O": "U"}


@dataclass(frozen=True)
class Inference:
    feed: Feed
    # The outputs that are wanted, each with whether it is wanted in binary.
    outputs: dict[str, bool]
    id: Any


def datatype(dtype: Any) -> str:
    name = np.dtype(dtype).name
    return "BYTES" if np.dtype(dtype).kind in "OUS" else name.upper().replace("FLOAT", "FP")


def described(tensor: Tensor) -> Json:
    shape = [size if isinstance(size, int) else -1 for size in tensor.shape]
    return {"name": tensor.name, "datatype": datatype(tensor.dtype), "shape": shape}


def read_request(body: bytes, header_length: int | None, model: Interface) -> Inference:
    """Fails with a ValueError that says what is wrong."""
    try:
        request = json.loads(body[:header_length])
    except (ValueError, RecursionError) as error:
        raise ValueError(f"The request is not JSON: {error}") from None
    binary, known, feed = memoryview(body)[header_length or len(body) :], {it.name: it for it in model.inputs}, {}
    for item in _named(request, "inputs", list(known)):
        name, size = item["name"], _parameters(item).get("binary_data_size")
        try:
            if name in feed:
                raise ValueError("is given twice")
            if size is not None and not (type(size) is int and 0 <= size <= len(binary)):
                raise ValueError(f"has a binary_data_size of {size!r:.40}, and {len(binary)} bytes are left")
            feed[name] = _array(item, known[name], None if size is None else binary[:size])
        except ValueError as fault:
            raise ValueError(f"The input `{name}` {fault}.") from None
        binary = binary[size or 0 :]
    if lacking := [name for name in known if name not in feed]:
        raise ValueError(f"The input `{lacking[0]}` is missing.")
    if len(binary):
        raise ValueError(f"The request has {len(binary)} bytes that belong to no input.")
    names, is_binary = [it.name for it in model.outputs], bool(_parameters(request).get("binary_data_output"))
    asked = _named(request, "outputs", names) if request.get("outputs") else [{"name": name} for name in names]
    outputs = {it["name"]: bool(_parameters(it).get("binary_data", is_binary)) for it in asked}
    return Inference(feed, outputs, request.get("id"))


def write_response(name: str, request: Inference, outputs: Feed) -> tuple[bytes, int | None]:
    """With the length of its JSON, if binary tensors follow that."""
    listed, binary = [], []
    for output, is_binary in request.outputs.items():
        array = outputs[output]
        own: Json = {"name": output, "datatype": datatype(array.dtype), "shape": list(array.shape)}
        if is_binary:
            texts = (str(it).encode() for it in array.ravel())
            is_text = own["datatype"] == "BYTES"
            binary.append(b"".join(len(it).to_bytes(4, "little") + it for it in texts) if is_text else array.tobytes())
        listed.append(
            own
            | ({"parameters": {"binary_data_size": len(binary[-1])}} if is_binary else {"data": array.ravel().tolist()})
        )
    head = {"model_name": name, "model_version": "1", "outputs": listed} | ({"id": request.id} if request.id else {})
    text = json.dumps(head).encode()
    return b"".join([text, *binary]), len(text) if binary else None


def _named(request: Any, key: str, known: list[str]) -> list[Json]:
    items = request.get(key) if isinstance(request, dict) else None
    if not isinstance(items, list) or not all(isinstance(it, dict) and isinstance(it.get("name"), str) for it in items):
        raise ValueError(f"The request must have `{key}`: a list of objects with a `name`, among {', '.join(known)}.")
    for item in items:
        if item["name"] not in known:
            raise ValueError(f"The model has no {key[:-1]} `{item['name']:.100}`. Its {key} are {', '.join(known)}.")
        if others := _parameters(item).keys() & {"classification", "shared_memory_region"}:
            raise ValueError(f"The {key[:-1]} `{item['name']}` asks for {others.pop()}, which this server lacks.")
    return items


def _parameters(item: Json) -> Json:
    own = item.get("parameters")
    return own if isinstance(own, dict) else {}


def _array(item: Json, tensor: Tensor, binary: memoryview | None) -> Array:
    wanted, shape, dtype = described(tensor), item.get("shape"), np.dtype(tensor.dtype)
    if item.get("datatype") != wanted["datatype"]:
        raise ValueError(f"has the datatype {item.get('datatype')!s:.40}, and the model takes {wanted['datatype']}")
    if not isinstance(shape, list) or not all(type(size) is int and 0 <= size < 1 << 31 for size in shape):
        raise ValueError("must have a `shape`, which is a list of sizes")
    if tensor.shape and (
        len(shape) != len(tensor.shape) or any(a not in (-1, b) for a, b in zip(wanted["shape"], shape, strict=True))
    ):
        raise ValueError(f"has the shape {shape[:12]}, and the model takes {wanted['shape']}")
    if binary is None:
        values = _values(item.get("data"), dtype)
    elif dtype.kind == "O":
        values = _texts(binary)
    elif len(binary) % dtype.itemsize:
        raise ValueError(f"has {len(binary)} bytes, which is not a whole number of values")
    else:
        values = np.frombuffer(binary, dtype).copy()
    if values.size != math.prod(shape):
        raise ValueError(f"has {values.size} values, and its shape {shape[:12]} takes {math.prod(shape)}")
    return values.reshape(shape)


def _values(data: Any, dtype: np.dtype[Any]) -> Array:
    try:
        # As objects, since NumPy would make every text as long as the longest.
        given = np.array(data if isinstance(data, list) else None, object)
        kinds = {np.dtype(kind).kind for kind in set(map(type, given.ravel()))}
        if kinds <= set(ALLOWED[dtype.kind]):
            return given.astype(dtype)
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"must have `data`, which is a list of values of the datatype {datatype(dtype)}")


def _texts(binary: memoryview) -> Array:
    texts = []
    while len(binary):
        if (end := 4 + int.from_bytes(binary[:4], "little")) > len(binary):
            raise ValueError("has a text that is cut short")
        texts.append(str(binary[4:end], "utf-8", "replace"))
        binary = binary[end:]
    return np.array(texts, object)
