"""Plans how `predict.py` loads a model: on the provider and with the settings that it was measured with."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from .. import models
from ..backends.openvino import xml_file
from ..backends.providers import BACKED_BY, CPU, provider_options, tuned_options
from ..environment.gpu_libraries import CUDA, TENSORRT
from ..failure import PressError
from ..messages import Model, Placement
from ..models.onnx_graph import read_graph
from ..predicting import runtimes
from ..predicting.plan import Call, File, call

TUNED = ("intra_op_num_threads", "inter_op_num_threads", "execution_mode", "graph_optimization_level")


def folder_of(model: Model) -> Path:
    path = Path(model["path"])
    return path if path.is_dir() else path.parent


def runtime_plan(model: Model, on: Placement, to_write: bool, restores_names: bool) -> Call:
    folder = folder_of(model)
    if model["format"] == "openvino":
        device = on["target"]["device"].upper() if on["target"]["provider"].startswith("OpenVINO") else "CPU"
        settings = {"INFERENCE_NUM_THREADS": on["threads"]} if device == "CPU" else {}
        file = File(xml_file(Path(model["path"])).name)
        return call(runtimes.openvino_model, file=file, device=device, settings=settings)
    if model["format"] == "onnx_encoder_decoder":
        parts = [models.describe(part) for part in models.encoder_and_decoders(model["olive"])]
        sessions = [_session(part, on, folder, restores_names) for part in parts]
        if models.is_from_model_builder(model["olive"]):
            sessions = [call(runtimes.with_optimum_names, session=it) for it in sessions]
        encoder, first, *later = sessions
        decoder = call(runtimes.decoder_model, first=first, later=next(iter(later), None))
        return call(runtimes.encoder_decoder_model, encoder=call(runtimes.onnx_model, session=encoder), decoder=decoder)
    if model["format"] != "onnx":
        raise PressError("no-script", "The model is in neither ONNX's nor OpenVINO's format.", "")
    if to_write and (folder / "genai_config.json").exists():
        return call(runtimes.genai_model, folder=File(), threads=on["threads"])
    session = _session(model, on, folder, restores_names)
    return call(runtimes.decoder_model, first=session) if to_write else call(runtimes.onnx_model, session=session)


def _session(model: Model, on: Placement, folder: Path, restores_names: bool) -> Call:
    settings, provider = model["olive"]["config"], on["target"]["provider"]
    if models.adapters(model["olive"]) or settings.get("use_ort_extensions"):
        raise PressError("no-script", "The model needs adapter weights or operators of onnxruntime-extensions.", "")
    tuned = (settings.get("inference_settings") or {}).get("session_options") or {}
    options = {"intra_op_num_threads": on["threads"]} | {key: tuned[key] for key in TUNED if tuned.get(key) is not None}
    options |= {"enable_mem_pattern": False} if provider == "DmlExecutionProvider" else {}
    own = provider_options(on["target"], on["threads"], tuned_options(model, provider))
    providers: Any = [(provider, own) if own else provider, *BACKED_BY.get(provider, [])]
    if provider in (CUDA, TENSORRT):
        providers = call(runtimes.with_cuda_libraries, providers=providers)
    file, entries = File(Path(model["path"]).relative_to(folder).as_posix()), tuned.get("extra_session_config") or ()
    session = call(runtimes.open_session, file=file, providers=providers, options=options, entries=entries)
    session = session if provider == CPU else call(runtimes.on_its_provider, session=session, provider=provider)
    if restores_names or not (graph := read_graph(Path(model["path"]))).has_renamed_outputs:
        return session
    return call(runtimes.with_original_names, session=session, originals=[it.name for it in graph.interface.outputs])
