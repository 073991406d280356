"""The adapter against the pinned Olive."""

import shutil

import numpy as np
import pytest
from press_launcher.building import adjust, build
from press_launcher.building.adapter import without_registering_tensorrt
from press_launcher.failure import PressError

QUANTIZE = {"type": "OnnxDynamicQuantization"}


@pytest.fixture
def run(tmp_path, tiny, channel, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(passes, model=tiny, packages=None, only_own=None, **settings):
        job = tmp_path / "job"
        shutil.rmtree(job, ignore_errors=True)
        (job / "output").mkdir(parents=True)
        recipe = {"input_model": {"type": "ONNXModel", "model_path": str(model)}, "passes": passes, **settings}
        request = {
            "recipe": {**recipe, "output_dir": str(job / "output"), "cache_dir": str(job / "cache")},
            "job_folder": str(job),
            "output_folder": str(job / "output"),
            "pass_store": str(tmp_path / "store"),
            "packages": packages or {},
            "code_digest": None,
            "reuse": True,
            "only_own": only_own,
            "apart": False,
            "build_only": False,
        }
        return build.build(request, channel)

    return run


def reused(channel):
    return channel.events("stage_finished")[-1]["cached"]


def test_reuse_ends_with_a_setting_a_package_or_a_deleted_result(run, channel, tmp_path):
    run({"q": QUANTIZE})
    run({"renamed": {"type": "onnxdynamicquantization"}})
    assert reused(channel)
    run({"q": {**QUANTIZE, "per_channel": True}})
    assert not reused(channel)
    run({"q": QUANTIZE}, packages={"onnxruntime": "99"})
    assert not reused(channel)
    for model in tmp_path.glob("store/*/model/*.onnx"):
        model.unlink()
    assert run({"q": QUANTIZE})["size_bytes"] > 0
    assert not reused(channel)


def test_a_refusal_gives_its_reason_even_when_olive_logs_nothing(run):
    optimize = {"type": "OrtTransformersOptimization", "model_type": "bert", "float16": True}
    with pytest.raises(PressError, match=r"`optimize`.*does not support float16") as refused:
        run({"optimize": optimize}, log_severity_level=4)
    assert refused.value.code == "pass-refused"


def test_a_packaged_result_still_leaves_its_model(run, tmp_path):
    built = run({"q": QUANTIZE}, packaging_config={"type": "Zipfile", "name": "bundle"})
    assert built["outputs"][0]["path"] == str(tmp_path / "job/output/model.onnx")
    assert (tmp_path / "job/output/bundle.zip").exists()


def test_an_olive_without_our_hooks_runs_the_recipe_whole(run, channel, monkeypatch):
    monkeypatch.setattr(build, "has_hooks", lambda: False)
    assert run({"q": QUANTIZE})["baseline"]["origin"] == "input"
    assert [stage["name"] for stage in channel.events("stage_started")] == ["load Olive", "all passes"]
    with pytest.raises(PressError, match="made no model"):
        run({"o": {"type": "OrtTransformersOptimization", "model_type": "bert", "float16": True}})


def test_a_file_that_is_no_model_is_named(run, tmp_path):
    (pointer := tmp_path / "lfs.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(PressError, match=r"lfs\.onnx is not a readable ONNX model"):
        run({"q": QUANTIZE}, model=pointer)


@pytest.mark.parametrize(
    ("loading", "options", "trusted"),
    [({}, {}, False), ({}, {"hf_remote": "false"}, False), ({"trust_remote_code": True}, {}, True)],
)
def test_the_model_builder_trusts_remote_code_only_where_the_recipe_does(loading, options, trusted):
    builder = {"type": "modelbuilder", "extra_options": options}
    adjust.tame_model_builder({"input_model": {"type": "HfModel", "load_kwargs": loading}, "passes": {"b": builder}})
    assert builder["extra_options"]["hf_remote"] is trusted


def dummy_data(batch_size):
    from olive.data.registry import Registry

    Registry.register_dataset("four_rows")(lambda **_: [({"x": np.full(256, n, np.float32)}, 0) for n in range(4)])
    return [
        {"name": "d", "load_dataset_config": {"type": "four_rows"}, "dataloader_config": {"batch_size": batch_size}}
    ]


def passes_reused(channel):
    stages = zip(channel.events("stage_started"), channel.events("stage_finished"), strict=True)
    return [end["cached"] for start, end in stages if start["kind"] == "pass"]


def test_reuse_ends_with_the_batch_size_of_a_pass(run, channel):
    for batch_size in (1, 1, 2):
        run({"q": {"type": "OnnxStaticQuantization", "data_config": "d"}}, data_configs=dummy_data(batch_size))
    assert passes_reused(channel) == [False, True, False]


def test_a_reused_model_is_always_evaluated_afresh(run, channel):
    def evaluate(statistic, batch_size):
        metric = {"name": "speed", "type": "latency", "data_config": "d", "sub_types": [{"name": statistic}]}
        evaluator = {"evaluators": {"e": {"metrics": [metric]}}, "evaluator": "e"}
        (found,) = run({"q": QUANTIZE}, data_configs=dummy_data(batch_size), **evaluator)["evaluator"]
        return found["name"], found["output"]

    first, other_batch, other_metric = evaluate("avg", 1), evaluate("avg", 32), evaluate("p90", 1)
    assert passes_reused(channel) == [False, True, True]
    assert (first[0], other_metric[0]) == ("speed-avg", "speed-p90")
    assert first[1] != other_batch[1]


def test_a_job_that_asked_for_no_reuse_takes_only_what_it_built_itself(run, channel):
    for owner in (None, "first", "first", "second"):
        run({"q": QUANTIZE}, only_own=owner)
    assert passes_reused(channel) == [False, False, True, False]


def test_the_model_builder_gets_the_pinned_commit(tmp_path, monkeypatch):
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    pinned, latest = (tmp_path / "models--a--b/snapshots" / (digit * 40) for digit in "12")
    for commit in (pinned, latest):
        commit.mkdir(parents=True)
        (commit / "config.json").write_text("{}")
    settings = {"model_path": "a/b", "load_kwargs": {"revision": pinned.name}}
    adjust.pin_model_builder({"input_model": {"config": settings}, "passes": {"b": {"type": "ModelBuilder"}}})
    assert settings["model_path"] == str(pinned)


@pytest.mark.parametrize("target", ["TensorrtExecutionProvider", "CPUExecutionProvider"])
def test_on_windows_olive_never_registers_tensorrt_and_still_offers_the_target(target, monkeypatch):
    import onnxruntime
    from olive.common import ort_inference

    def refuse(name, library):
        raise RuntimeError(f"{library} has no CreateEpFactories")

    monkeypatch.setattr(ort_inference.platform, "system", lambda: "Windows")
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [target])
    monkeypatch.setattr(onnxruntime, "register_execution_provider_library", refuse)
    with without_registering_tensorrt(target):
        ort_inference.maybe_register_ep_libraries({"TensorrtExecutionProvider": "onnxruntime_providers_tensorrt.dll"})
        assert target in ort_inference.get_ort_available_providers()
