"""Pictures and clips, which stay in their files."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from conftest import described
from PIL import Image
from press_launcher.failure import PressError
from press_launcher.inputs.clips import AUDIO_SECONDS, from_clips
from press_launcher.inputs.examples import MOST_HELD
from press_launcher.inputs.images import from_images, picture_size
from press_launcher.inputs.signature import Signature
from press_launcher.models.assets import Assets
from press_launcher.models.onnx_graph import Tensor


def data_of(files):
    return {"name": "data", "rows": [{"file": str(file)} for file in files]}


def test_a_picture_costs_no_memory_until_it_is_needed(tmp_path, channel):
    Image.new("RGB", (30, 20)).save(tmp_path / "a.png")
    signature, assets = (
        Signature([Tensor("x", "float32", (1, 3, 224, 224))], {}),
        Assets(described(tmp_path / "a.onnx")),
    )
    examples = from_images(data_of([tmp_path / "a.png"] * 2500), signature, assets, channel)
    assert len(examples.each) == 2500
    assert len(pickle.dumps(examples)) < examples.each[0].feeds[0]["x"].nbytes
    assert len(examples.feeds) == MOST_HELD


def test_a_pictures_size_is_the_upright_one_and_has_a_limit(tmp_path):
    (notes := Image.Exif())[0x0112] = 6
    for suffix in ("jpg", "png", "webp"):
        Image.new("RGB", (30, 20)).save(tmp_path / f"a.{suffix}", exif=notes)
        assert picture_size(str(tmp_path / f"a.{suffix}")) == (20, 30)
    Image.new("1", (9000, 9000)).save(tmp_path / "large.png")
    with pytest.raises(PressError, match="limit for a picture is 80 million"):
        picture_size(str(tmp_path / "large.png"))


@pytest.fixture
def heard(channel):
    from transformers import Wav2Vec2FeatureExtractor

    assets = SimpleNamespace(feature_extractor=Wav2Vec2FeatureExtractor(do_normalize=False))
    signature = Signature([Tensor("input_values", "float32", ("b", "s"))], {})
    return lambda file: list(from_clips(data_of([file]), signature, assets, channel).each[0].feeds)


@pytest.mark.parametrize(
    ("name", "rate", "subtype"),
    [("a.wav", 8000, "PCM_U8"), ("a.wav", 96_000, "FLOAT"), ("a.flac", 44_100, "PCM_24"), ("ä.mp3", 48_000, None)],
)
def test_a_clip_sounds_the_same_in_any_format(tmp_path, heard, name, rate, subtype):
    tone = np.sin(np.arange(rate) * 2 * np.pi * 440 / rate)
    soundfile.write(tmp_path / name, np.stack([tone * 0.75, tone * 0.25], 1), rate, subtype)
    ((sound,),) = [feed["input_values"] for feed in heard(tmp_path / name)]
    assert (len(sound), np.abs(np.fft.rfft(sound)).argmax()) == (16_000, 440)
    assert sound.std() == pytest.approx(0.5 / np.sqrt(2), rel=0.03)


def test_a_long_clip_is_heard_in_pieces_and_a_bad_one_is_named(tmp_path, heard):
    soundfile.write(tmp_path / "a.flac", np.zeros(8000 * 75), 8000)
    assert [feed[AUDIO_SECONDS] for feed in heard(tmp_path / "a.flac")] == [25, 25, 25]
    soundfile.write(tmp_path / "long.flac", np.zeros(8000 * 660), 8000)
    soundfile.write(tmp_path / "empty.wav", np.zeros(0), 8000)
    (tmp_path / "text.mp3").write_text("not sound")
    for name, said in [
        ("long.flac", "limit for a clip is 10"),
        ("empty.wav", "no sound"),
        ("text.mp3", "not a readable"),
    ]:
        with pytest.raises(PressError, match=f"{name}.*{said}"):
            heard(tmp_path / name)
