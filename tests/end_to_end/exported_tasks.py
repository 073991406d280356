"""As tasks.py, for the tasks whose models Optimum exports, and for a YOLO file. It runs in Optimum's environment.

Given a real model and a file of texts, a case writes only the data.
"""

import csv
import json
import sys
from pathlib import Path

import jiwer
import numpy as np
import sacrebleu
import soundfile
import soxr
import tokenizers
import torch
import transformers
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

RANDOM = np.random.default_rng(0)
WORDS = [consonant + vowel + "k" for consonant in "bdglmprt" for vowel in "eiou"]
SPECIAL = ["<pad>", "</s>", "<unk>", "<s>", "<|en|>", "<|de|>", "<|transcribe|>"]
# Whisper takes any token after this last one for a time.
VOCABULARY = [*SPECIAL, *WORDS, "translate:", "summarize:", "<|notimestamps|>"]
CLASSES = ["cat", "potted plant", "dog"]
torch.manual_seed(0)
torch.set_grad_enabled(False)
Path("data").mkdir()


def word_tokenizer():
    vocabulary = {word: at for at, word in enumerate(VOCABULARY)}
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "<unk>"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    settings = {"additional_special_tokens": SPECIAL, "model_input_names": ["input_ids", "attention_mask"]}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>", eos_token="</s>", **settings)


def saved(*parts):
    for part in parts:
        part.save_pretrained("model")
    return parts[0].eval(), *parts[1:]


def noisy(text):
    return " ".join(word if RANDOM.random() < 0.8 else RANDOM.choice(WORDS) for word in text.split()) or WORDS[0]


def texts(count, length, file=None):
    if file:
        return [row[0] for row in csv.reader(Path(file).read_text(encoding="utf-8").splitlines())][::10][:count]
    return [" ".join(RANDOM.choice(WORDS, length)) for _ in range(count)]


def transcribed(transcribe):
    """The clips are in three formats, at several rates, and some in stereo."""
    rows = []
    for number in range(18):
        suffix, rate, channels = [("wav", 16_000, 1), ("flac", 22_050, 2), ("mp3", 44_100, 1)][number % 3]
        tones = np.sin(np.cumsum(RANDOM.uniform(100, 3000, 8).repeat(rate // 10)) * 2 * np.pi / rate)
        soundfile.write(file := f"data/{number}.{suffix}", np.stack([tones / 2] * channels, 1), rate)
        sound = soundfile.read(file, dtype="float32", always_2d=True)[0].mean(1)
        said = " ".join(transcribe(sound if rate == 16_000 else soxr.resample(sound, rate, 16_000)).lower().split())
        rows.append((Path(file).name, noisy(said), said))
    lines = "".join(f"{name},{right.upper()}.\n" for name, right, _ in rows)
    Path("data/metadata.csv").write_text(f"file_name,transcription\n{lines}", encoding="utf-8")
    _, rights, saids = map(list, zip(*rows, strict=True))
    return {"wer": jiwer.wer(rights, saids), "cer": jiwer.cer(rights, saids)}


def whisper():
    tokenizer = word_tokenizer()
    sizes = {"d_model": 32, "num_mel_bins": 16, "max_target_positions": 24}
    for side in ("encoder", "decoder"):
        sizes |= {f"{side}_layers": 1, f"{side}_attention_heads": 2, f"{side}_ffn_dim": 32}
    tokens = {"pad_token_id": 0, "eos_token_id": 1, "bos_token_id": 3, "decoder_start_token_id": 3}
    config = transformers.WhisperConfig(
        vocab_size=len(VOCABULARY), init_std=0.4, begin_suppress_tokens=None, **sizes, **tokens
    )
    model = transformers.WhisperForConditionalGeneration(config)
    model.generation_config = transformers.GenerationConfig(
        **tokens,
        max_length=24,
        is_multilingual=True,
        lang_to_id={"<|en|>": 4, "<|de|>": 5},
        task_to_id={"transcribe": 6},
        no_timestamps_token_id=len(VOCABULARY) - 1,
        suppress_tokens=[0, *range(2, 10), *range(len(VOCABULARY) - 3, len(VOCABULARY))],
        begin_suppress_tokens=[1, 10],
    )
    model, extractor, _ = saved(model, transformers.WhisperFeatureExtractor(16), tokenizer)

    def transcribe(sound):
        features = extractor(sound, sampling_rate=16_000, return_tensors="pt")
        return tokenizer.decode(model.generate(**features, task="transcribe")[0], skip_special_tokens=True)

    return transcribed(transcribe)


def letters():
    Path("vocab.json").write_text(json.dumps({it: at for at, it in enumerate([*SPECIAL[:4], *"|BGKLPR"])}), "utf-8")
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    front = {"conv_dim": (16, 16), "conv_stride": (16, 16), "conv_kernel": (32, 16), "num_conv_pos_embeddings": 8}
    model = transformers.Wav2Vec2ForCTC(transformers.Wav2Vec2Config(vocab_size=11, **sizes, **front))
    model.lm_head.bias[1:4] = -9
    extractor, tokenizer = transformers.Wav2Vec2FeatureExtractor(), transformers.Wav2Vec2CTCTokenizer("vocab.json")
    model, *_ = saved(model, extractor, tokenizer)
    return transcribed(
        lambda sound: tokenizer.decode(
            model(**extractor(sound, sampling_rate=16_000, return_tensors="pt")).logits[0].argmax(-1)
        )
    )


def rewritten(name, task, sources):
    """What the model writes with its settings for the task, and references for that."""
    if not name:
        tasks = {
            "translation_en_to_fr": {"prefix": "summarize: translate: "},
            "translation_en_to_de": {"prefix": "translate: ", "max_length": 22, "num_beams": 4},
            "summarization": {"prefix": "summarize: ", "max_length": 21, "min_length": 9, "no_repeat_ngram_size": 2},
        }
        sizes = {"d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 1, "num_heads": 2, "tie_word_embeddings": False}
        config = transformers.T5Config(len(VOCABULARY), decoder_start_token_id=0, task_specific_params=tasks, **sizes)
        saved(transformers.T5ForConditionalGeneration(config), word_tokenizer())
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name or "model")
    tokenizer = transformers.AutoTokenizer.from_pretrained(name or "model")
    settings = model.config.task_specific_params[task] | {"num_beams": 1}
    prefix = settings.pop("prefix")
    written = [model.generate(**tokenizer(prefix + text, return_tensors="pt"), **settings)[0] for text in sources]
    written = tokenizer.batch_decode(written, skip_special_tokens=True)
    return written, [noisy(text) for text in written]


def translation(name=None, file=None):
    written, right = rewritten(name, "translation_en_to_de", sources := texts(64, 8, file))
    rows = [{"translation": {"de": target, "en": source}} for source, target in zip(sources, right, strict=True)]
    Path("data/test.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    chrf, bleu = sacrebleu.corpus_chrf(written, [right]), sacrebleu.corpus_bleu(written, [right])
    return {"chrf": chrf.score / 100, "bleu": bleu.score / 100}


def summaries(name=None, file=None):
    from torchmetrics.functional.text import rouge_score

    sentences = texts(128, 8, file)
    sources = [" ".join(sentences[at : at + 8]) for at in range(0, len(sentences), 8)]
    written, right = rewritten(name, "summarization", sources)
    with Path("data/test.csv").open("w", newline="", encoding="utf-8") as table:
        csv.writer(table).writerows([("article", "highlights"), *zip(sources, right, strict=True)])
    found = rouge_score(written, right, rouge_keys=("rougeL", "rouge1", "rouge2"))
    return {f"rouge_{kind.lower()}": found[f"rouge{kind}_fmeasure"] for kind in "L12"}


def language(name=None, file=None):
    if not name:
        sizes = {"n_embd": 32, "n_layer": 1, "n_head": 2, "n_positions": 160, "initializer_range": 0.3}
        saved(transformers.GPT2LMHeadModel(transformers.GPT2Config(len(VOCABULARY), **sizes)), word_tokenizer())
    text = Path(file).read_text(encoding="utf-8")[:60_000] if file else "\n\n".join(texts(100, 17))
    Path("data/test.txt").write_text(text, encoding="utf-8")
    model = transformers.AutoModelForCausalLM.from_pretrained(name or "model")
    tokens = transformers.AutoTokenizer.from_pretrained(name or "model")(text, return_tensors="pt").input_ids
    windows = [it for it in tokens.split(model.config.n_positions, 1) if it.shape[1] == model.config.n_positions]
    return {"perplexity": np.exp(np.mean([model(it, labels=it).loss for it in windows]))}


def picture():
    blocks = RANDOM.integers(0, 256, (*RANDOM.integers(2, 5, 2), 3), np.uint8)
    return Image.fromarray(blocks).resize(RANDOM.integers(50, 120, 2).tolist(), Image.Resampling.NEAREST)


def pictures(name=None):
    """The pictures that calibrate are known by their places, and are left out."""
    import timm

    if not name:
        tiny = timm.create_model("test_resnet", num_classes=len(CLASSES))
        tiny.pretrained_cfg |= {"input_size": (3, 48, 48), "crop_pct": 0.9, "interpolation": "bicubic"}
        transform = timm.data.create_transform(**timm.data.resolve_data_config(model=tiny))
        logits = tiny.eval()(torch.stack([transform(picture()) for _ in range(50)]))
        tiny.fc.bias -= logits.mean(0)
        timm.models.save_for_hf(tiny, "model", {"label_names": CLASSES}, safe_serialization=True)
    model = timm.create_model(f"hf-hub:{name}" if name else "local-dir:model", pretrained=True).eval()
    transform, rows = timm.data.create_transform(**timm.data.resolve_data_config(model=model)), []
    for number in range(96):
        found = int(model(transform(own := picture())[None]).argmax())
        label = found if RANDOM.random() < 0.7 else int(RANDOM.integers(len(CLASSES)))
        file = Path("data", str(label) if name else CLASSES[label], f"{number:02}.png")
        file.parent.mkdir(exist_ok=True)
        own.save(file)
        rows.append((file.parts, found == label))
    calibrating = np.random.default_rng(0).permutation(len(rows))[: len(rows) // 8]
    return {"accuracy": np.delete([is_right for _, is_right in sorted(rows)], calibrating).mean()}


def detected(detect):
    """`detect` gives a picture's corners, scores and classes, the best first. The data has other class numbers."""
    images, objects, found = [], [], []
    Path("data/val").mkdir()
    for number in range(36):
        (own := picture()).save(f"data/val/{number}.png")
        images.append({"id": number, "file_name": f"{number}.png", "width": own.width, "height": own.height})
        for rank, (corners, score, kind) in enumerate(zip(*(it.tolist() for it in detect(own)), strict=True)):
            box = np.array([*corners[:2], corners[2] - corners[0], corners[3] - corners[1]])
            row = {"image_id": number, "category_id": 9 - kind, "bbox": box.tolist(), "area": 1}
            found.append(row | {"score": score})
            if rank < 6 and RANDOM.random() < 0.8:
                moved = (box * RANDOM.uniform(0.93, 1.07, 4)).tolist()
                objects.append(row | {"id": len(objects) + 1, "bbox": moved, "iscrowd": int(RANDOM.random() < 0.1)})
    categories = [{"id": 9 - at, "name": name.title()} for at, name in enumerate(CLASSES)]
    Path("data/annotations").mkdir()
    whole = {"info": {}, "images": images, "annotations": objects, "categories": categories}
    Path(file := "data/annotations/instances_val.json").write_text(json.dumps(whole), encoding="utf-8")
    scoring = COCOeval(right := COCO(file), right.loadRes(found), "bbox")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    return {"map": scoring.stats[0]}


def detector():
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.YolosConfig(
        image_size=[64, 96], num_detection_tokens=12, id2label=dict(enumerate(CLASSES)), initializer_range=0.2, **sizes
    )
    model = transformers.YolosForObjectDetection(config)
    torch.nn.init.normal_(model.vit.embeddings.detection_tokens)
    model, processor = saved(model, transformers.YolosImageProcessor(size={"shortest_edge": 64, "longest_edge": 96}))

    def detect(own):
        outputs = model(processor(own, return_tensors="pt").pixel_values)
        found = processor.post_process_object_detection(outputs, 0, [own.size[::-1]])[0]
        return [found[key][found["scores"].argsort(descending=True)] for key in ("boxes", "scores", "labels")]

    return detected(detect)


class Yolo(torch.nn.Module):
    """For each cell of a grid: a box's middle and size, and a score for each class."""

    def __init__(self):
        super().__init__()
        layers = [torch.nn.Conv2d(3, 8, 4, 4), torch.nn.ReLU(), torch.nn.Conv2d(8, 4 + len(CLASSES), 4, 4)]
        self.layers = torch.nn.Sequential(*layers)
        self.middles = torch.cartesian_prod(torch.arange(8), torch.arange(8)).flip(1).T * 16.0

    def forward(self, images):
        values = (self.layers(images - 0.447).flatten(2) * 20).sigmoid()
        return torch.cat([self.middles + values[:, :2] * 16, values[:, 2:4] * 60 + 20, values[:, 4:] ** 2], 1)


def yolo():
    import onnx
    from torchvision.ops import batched_nms, box_convert

    torch.onnx.export(
        model := Yolo(), (torch.zeros(1, 3, 128, 128),), "model.onnx", input_names=["images"], dynamo=False
    )
    onnx.helper.set_model_props(
        graph := onnx.load("model.onnx"), {"stride": "16", "names": str(dict(enumerate(CLASSES)))}
    )
    onnx.save(graph, "model.onnx")

    def detect(own):
        size = torch.tensor([round(side * 128 / max(own.size)) for side in own.size])
        (left, top), images = (corner := (128 - size) // 2), torch.full((1, 3, 128, 128), 114.0)
        pixels = torch.tensor(np.array(own)).permute(2, 0, 1)[None].float()
        resized = torch.nn.functional.interpolate(pixels, size.flip(0).tolist(), mode="bilinear")
        images[..., top : top + size[1], left : left + size[0]] = resized.floor()
        rows = model(images / 255)[0].T
        places, classes = torch.nonzero(rows[:, 4:] > 0.001, as_tuple=True)
        boxes, scores = box_convert(rows[places, :4], "cxcywh", "xyxy"), rows[places, 4 + classes]
        kept = batched_nms(boxes, scores, classes, 0.7)[:100]
        shares = ((boxes[kept] - corner.repeat(2)) / size.repeat(2)).clip(0, 1)
        return shares * torch.tensor(own.size * 2), scores[kept], classes[kept]

    return detected(detect)


print(json.dumps({key: float(value) for key, value in globals()[sys.argv[1]](*sys.argv[2:]).items()}))
