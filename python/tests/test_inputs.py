"""Arrays, pictures, and feeds of another shape."""

import numpy as np
import onnx
import pytest
from conftest import Recorder, model, signature
from onnx import TensorProto
from PIL import Image
from press_launcher.failure import PressError
from press_launcher.inputs.arrays import from_arrays
from press_launcher.inputs.images import IMAGENET, pixels
from press_launcher.inputs.labels import class_numbers, labels_in
from press_launcher.inputs.reshape import reshape
from press_launcher.models.onnx_graph import Tensor
from press_launcher.models.skeleton import load_skeleton

TEXT = {"input_ids": (TensorProto.INT64, ["b", "s"]), "attention_mask": (TensorProto.INT64, ["b", "total"])}
PICTURE = Tensor("x", "float32", ("b", 3, "h", "w"))


@pytest.mark.parametrize(
    ("batch_size", "shapes", "tokens"),
    [
        (2, {}, [[1, 2, 3], [4, 0, 0]]),
        (None, {"input_ids": [2, 2]}, [[1, 2], [4, 0]]),
        (None, {"s": [4]}, [[1, 2, 3, 0]]),
    ],
)
def test_real_feeds_are_stacked_cut_and_padded_and_the_mask_follows(tmp_path, batch_size, shapes, tokens):
    text = signature(model(tmp_path / "a", TEXT))
    feeds = [text.complete({"input_ids": np.array([ids])}, None) for ids in ([1, 2, 3], [4])]
    first = reshape(feeds, text, batch_size, shapes)[0]
    assert first["input_ids"].tolist() == tokens
    assert first["attention_mask"].tolist() == (np.array(tokens) > 0).tolist()
    for wrong in ({"input_ids": [8]}, {"nothing": [1]}, {"s": [1 << 24], "b": [1 << 24]}):
        with pytest.raises(PressError, match=r"fits no input|more than 2 GB"):
            reshape(feeds, text, None, wrong)


def test_arrays_are_read_as_people_save_them_and_refused_where_they_do_not_fit(tmp_path):
    described = model(tmp_path / "a", TEXT)
    ids = np.arange(6).reshape(3, 2)

    def read(**arrays):
        np.savez(tmp_path / "d.npz", **arrays)
        data = {"file": tmp_path / "d.npz", "label_array": "y", "name": "d"}
        inputs = from_arrays(data, signature(described), Recorder())
        return [feed["input_ids"].tolist() for feed in inputs.feeds], class_numbers(labels_in(data), {})

    expected = ([[[0, 1]], [[2, 3]], [[4, 5]]], [1, 0, 1])
    assert read(input_ids=ids, attention_mask=ids * 0 + 1, y=np.array([1, 0, 1])) == expected
    assert read(arr_0=ids[:, None].astype(float), y=np.array([[1.0], [0], [1]])) == expected
    assert read(input_ids=np.asfortranarray(ids), y=np.eye(2)[[1, 0, 1]]) == expected
    for arrays, words in [
        ({"input_ids": ids, "y": np.zeros(2)}, "3 in `input_ids`, 2 in `labels`"),
        ({"input_ids": ids / 7}, "fractions"),
        ({"a": ids, "b": ids}, "no array for the model's input `input_ids`"),
    ]:
        with pytest.raises(PressError, match=words):
            read(**arrays)


def test_a_picture_is_prepared_as_transformers_prepares_it(tmp_path):
    import transformers

    Image.fromarray(np.random.default_rng(0).integers(0, 256, (301, 452, 3), np.uint8)).save(file := tmp_path / "a.png")
    for name in ("ConvNextImageProcessorPil", "ViTImageProcessorPil", "CLIPImageProcessorPil"):
        processor = getattr(transformers, name)(**({"size": {"shortest_edge": 224}} if "Next" in name else {}))
        with Image.open(file) as picture:
            expected = processor(picture, return_tensors="np")["pixel_values"]
        settings = {key: value for key, value in processor.to_dict().items() if value is not None}
        assert np.abs(pixels(file, PICTURE, settings) - expected).max() < 1e-5, name


def test_a_picture_on_its_side_or_in_16_bits_gives_the_same_values(tmp_path):
    grey = np.random.default_rng(0).integers(0, 256, (40, 60), np.uint8)
    Image.fromarray(grey).save(tmp_path / "plain.png")
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.fromarray(np.rot90(grey)).save(tmp_path / "turned.png", exif=turned)
    plain, *others = (pixels(tmp_path / f"{name}.png", PICTURE, IMAGENET) for name in ("plain", "deep", "turned"))
    assert all(np.array_equal(plain, other) for other in others)
    assert pixels(tmp_path / "plain.png", Tensor("x", "uint8", (2, 32, 32, 1)), IMAGENET).shape == (2, 32, 32, 1)
    (tmp_path / "cut.png").write_bytes((tmp_path / "plain.png").read_bytes()[:200])
    with pytest.raises(PressError, match=r"cut\.png is not a readable picture"):
        pixels(tmp_path / "cut.png", PICTURE, IMAGENET)


def test_a_skeleton_is_the_model_without_its_raw_weights_and_a_cut_file_is_refused(tiny, tmp_path):
    whole = onnx.load(tiny)
    assert all(tensor.raw_data for tensor in whole.graph.initializer)
    for tensor in whole.graph.initializer:
        tensor.ClearField("raw_data")
    assert load_skeleton(tiny) == whole
    for content in (tiny.read_bytes()[:-5000], b"version https://git-lfs.github.com/spec/v1\n", b"\0" * 99, b""):
        (tmp_path / "bad.onnx").write_bytes(content)
        with pytest.raises(ValueError, match=r"cut short|empty"):
            load_skeleton(tmp_path / "bad.onnx")
