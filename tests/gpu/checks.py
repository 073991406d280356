"""The checks that check.py runs. Each takes a provider, and returns a line that says what it saw."""

import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

CPU, CUDA, TENSORRT = (f"{name}ExecutionProvider" for name in ("CPU", "CUDA", "Tensorrt"))
PROBE = Path(__file__).resolve().with_name("nvml-probe")
MIB = 2**20


class SkipError(Exception):
    pass


def output_of(*command, **variables):
    return subprocess.run(command, env=os.environ | variables, check=True, stdout=subprocess.PIPE, text=True).stdout


def probe(*arguments):
    if not PROBE.exists():
        raise SkipError("There is no nvml-probe beside this file.")
    found = json.loads(output_of(PROBE, *map(str, arguments)))
    assert not found["driver_problem"], found["driver_problem"]
    if not found["gpus"]:
        raise SkipError("NVML finds no GPU.")
    return found


def torch_with_cuda():
    import torch

    if not torch.cuda.is_available():
        raise SkipError(f"torch {torch.__version__} sees no GPU.")
    return torch


def placed_on(provider):
    target = {"provider": provider, "device": "cpu" if provider == CPU else "gpu"}
    return {"target": target, "threads": 2, "threads_chosen": False, "through_openvino": False, "spins": True}


def in_onnx_runtime(provider):
    """The placement, and a channel whose runner lets every stage start at once."""
    import onnxruntime
    from press_launcher.channel import Channel

    if provider not in onnxruntime.get_available_providers():
        raise SkipError(f"ONNX Runtime {onnxruntime.__version__} is built without this provider.")
    if provider == TENSORRT and (lacking := [it for it in missing(provider) if "nvinfer" in it]):
        raise SkipError(f"TensorRT is not installed: there is no {lacking[0]}.")
    return placed_on(provider), Channel(io.StringIO('{"enough": [false, false]}\n' * 1000), io.StringIO())


def missing(provider):
    from press_launcher.environment import gpu_libraries

    return gpu_libraries.missing(provider)


def network(name, half=False):
    """Writes a convolution and a dense layer for any batch size, and describes them as the runner does."""
    import numpy as np
    import onnx
    from onnx import helper, numpy_helper

    random, kind = np.random.default_rng(0), np.float16 if half else np.float32
    shapes = {"kernel": (16, 3, 3, 3), "dense": (16 * 30 * 30, 10)}
    weights = [numpy_helper.from_array((random.normal(0, 0.05, size)).astype(kind), it) for it, size in shapes.items()]
    nodes = [
        helper.make_node("Cast", ["x"], ["cast"], to=weights[0].data_type),
        helper.make_node("Conv", ["cast", "kernel"], ["maps"]),
        helper.make_node("Relu", ["maps"], ["active"]),
        helper.make_node("Flatten", ["active"], ["flat"]),
        helper.make_node("MatMul", ["flat", "dense"], ["sums"]),
        helper.make_node("Cast", ["sums"], ["y"], to=onnx.TensorProto.FLOAT),
    ]
    ends = [("x", ["batch", 3, 32, 32]), ("y", ["batch", 10])]
    ends = [[helper.make_tensor_value_info(it, onnx.TensorProto.FLOAT, sizes)] for it, sizes in ends]
    graph, path = helper.make_graph(nodes, name, *ends, weights), str(Path(f"{name}.onnx").resolve())
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path)
    source = {"type": "ONNXModel", "config": {"model_path": path}}
    return {"name": name, "format": "onnx", "path": path, "olive": source, "source": source, "folder": "."}


def pictures(count):
    import numpy as np

    return {"x": np.random.default_rng(count).standard_normal((count, 3, 32, 32), np.float32)}


def difference(actual, expected):
    found = float(abs(actual - expected).max() / abs(expected).max())
    assert found < 0.01, f"The answers differ from the CPU's by {found:.1%}."
    return f"within {found:.2%} of the CPU"


def nvml(_):
    found = probe()
    if not shutil.which("nvidia-smi"):
        raise SkipError(f"There is no nvidia-smi to compare with. NVML gave {found['gpus']}.")
    asked = "--query-gpu=index,uuid,name,memory.total,compute_cap,driver_version"
    listed = output_of("nvidia-smi", asked, "--format=csv,noheader,nounits").splitlines()
    for gpu, line in zip(found["gpus"], listed, strict=True):
        capability, driver = ".".join(map(str, gpu["compute_capability"])), found["driver"]["version"]
        own = [gpu["index"], gpu["uuid"], gpu["name"], round(gpu["memory_bytes"] / MIB), capability, driver]
        assert list(map(str, own)) == line.split(", "), (own, line)
    return f"As nvidia-smi: {listed[0]}. It gets CUDA {found['cuda']}. {found['without_kernels'] or found['usage'][0]}"


def chosen_gpu(_):
    torch_with_cuda()
    script = "import torch; print(torch.cuda.get_device_properties(0).uuid)"
    uuids = [gpu["uuid"] for gpu in probe()["gpus"]]
    for uuid in uuids:
        assert output_of(sys.executable, "-c", script, CUDA_VISIBLE_DEVICES=uuid).strip() in uuid
    return f"Each of {len(uuids)} is CUDA's first when its UUID is given."


def vram(_):
    before, torch = probe()["memory_in_use"], torch_with_cuda()
    held = [torch.ones(1, device="cuda").sum()]
    idle = probe(os.getpid(), before)["vram"]
    held.append(torch.ones(1024 * MIB, dtype=torch.uint8, device="cuda"))
    torch.cuda.synchronize()
    grown = (probe(os.getpid(), before)["vram"]["bytes"] - idle["bytes"]) / MIB
    assert 1000 < grown < 1100, grown
    return f"1,024 MiB read as {grown:.0f}, of {'the process' if idle['is_own'] else 'the whole device'}."


def pytorch(provider):
    torch = torch_with_cuda() if provider != CPU else __import__("torch")
    from press_launcher.backends.pytorch import TorchSession

    module = torch.nn.Sequential(torch.nn.Conv2d(3, 16, 3), torch.nn.Flatten(), torch.nn.Linear(16 * 30 * 30, 10))
    expected = module(torch.from_numpy(pictures(8)["x"])).detach().numpy()
    session = TorchSession(module, placed_on(provider))
    result = session.bind(pictures(8))()
    assert (next(module.parameters()).is_cuda, result.is_cuda) == (provider != CPU, False)
    return f"Its answers come back {difference(session.outputs(result)['#0'], expected)}."


def full_gpu(_):
    torch = torch_with_cuda()
    from press_launcher.failure import explain

    try:
        torch.empty(2 * torch.cuda.get_device_properties(0).total_memory, dtype=torch.uint8, device="cuda")
    except RuntimeError as error:
        found = explain(error)
    assert found.code == "out-of-gpu-memory", found.as_json()
    return found.as_json()["message"]


def libraries(provider):
    on, channel = in_onnx_runtime(provider)
    from press_launcher.environment.prove import prove

    prove({"target": on["target"], "torch_cuda": False}, channel)
    return "They load, and a convolution is right."


def answers(provider):
    on, channel = in_onnx_runtime(provider)
    from press_launcher import backends
    from press_launcher.building.verify import verify

    half = network("half", half=True)
    assert verify({"models": [half], "on": on}, channel)["loaded"]
    session, original = backends.load(half, on), backends.load(network("full"), placed_on(CPU))
    assert provider == CPU or set(session.nodes) == {provider}, session.nodes
    for count in (4, 1, 9):
        said = difference(*(it.outputs(it.bind(pictures(count))())["y"] for it in (session, original)))
    return f"At three batch sizes, half precision is {said}."


def measurement(provider):
    on, channel = in_onnx_runtime(provider)
    import numpy as np
    from press_launcher.measuring import measure, memory, operators, prepare

    np.savez("data.npz", **pictures(64))
    data = {"name": "data", "kind": "arrays", "rows": [], "file": "data.npz", "label_array": None}
    Path("data.json").write_text(json.dumps(data))
    half = network("half", half=True)
    both = {"baseline": network("full"), "candidates": [half], "file": Path("inputs")}
    asked = {"recipe": {}, "batch_size": 16, "shapes": {}, "strict": True, "part": None, "task": None}
    prepare.prepare(both | asked | {"data": "data.json"}, channel)
    how = {"together": True, "seconds": 3, "digests": "digests", "generates": False}
    how |= {"outputs": None, "scoring_seconds": None}
    found = measure.measure(both | how | {"on": on, "metric": None}, channel)["candidates"][0]
    median, longest, build = np.median(found["latency_ns"]), max(found["latency_ns"]), found["engine_build_seconds"]
    assert (build is not None) == (provider == TENSORRT), build
    assert build is None or longest / 1e9 < build / 2, "An engine was built in a timed call."
    profiled = operators.profile({"models": [half], "on": on, "file": both["file"]}, channel)[0]
    assert provider in {it["provider"] for it in profiled}, profiled
    peak = memory.peak_memory({"model": half, "on": on, "file": both["file"]}, channel)["bytes"]
    built = f", after a build of {build:.1f} s" if build else ""
    return f"{median / 1000:.0f} µs a call{built}, {len(profiled)} operators profiled, {peak / MIB:.0f} MiB."


# The CPU comes first, so that a fault of the checks or of a package is not taken for the GPU's.
ALL = [(check, CPU) for check in (libraries, answers, measurement, pytorch)]
ALL += [(check, CUDA) for check in (nvml, chosen_gpu, vram, pytorch, full_gpu)]
ALL += [(check, provider) for provider in (CUDA, TENSORRT) for check in (libraries, answers, measurement)]
