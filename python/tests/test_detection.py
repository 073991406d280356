"""Boxes, their classes and their mean average precision."""

import numpy as np
import onnx
import pytest
from conftest import model as one_node
from conftest import signature
from PIL import Image
from press_launcher import tasks
from press_launcher.failure import PressError
from press_launcher.models.assets import Assets
from press_launcher.tasks._average_precision import AveragePrecision
from press_launcher.tasks._detectors import Yolo
from press_launcher.tasks.object_detection import class_numbers
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def by_pycocotools(pictures):
    objects, detections = [], []
    for number, (found, right) in enumerate(pictures):
        for kind, *box, is_crowd in right:
            own = {"image_id": number, "category_id": kind, "bbox": box, "iscrowd": is_crowd, "area": 1}
            objects.append(own | {"id": len(objects) + 1})
        for kind, box, score in zip(*(found[key].tolist() for key in ("classes", "boxes", "scores")), strict=True):
            detections.append({"image_id": number, "category_id": kind, "bbox": box, "score": score})
    coco, numbered = COCO(), [{"id": number} for number in range(len(pictures))]
    coco.dataset = {"info": {}, "images": numbered, "annotations": objects, "categories": numbered[:6]}
    coco.createIndex()
    scoring = COCOeval(coco, coco.loadRes(detections), "bbox")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    return scoring.stats[0]


def test_map_is_that_of_pycocotools_on_the_whole_and_on_any_resample():
    random, pictures, precision = np.random.default_rng(0), [], AveragePrecision()
    for _ in range(30):
        count = random.integers(6)
        boxes, classes = random.uniform(0.1, 0.5, (count + 4, 4)), random.integers(5, size=count + 4)
        right = [[int(classes[at]), *boxes[at].tolist(), int(random.random() < 0.1)] for at in range(count)]
        chosen = random.integers(count + 4, size=random.integers(12))
        moved = boxes[chosen] * random.uniform(0.9, 1.1, (len(chosen), 4))
        pictures.append(({"classes": classes[chosen], "boxes": moved, "scores": random.random(len(chosen))}, right))
        precision.add(*pictures[-1])
    for rows in [np.arange(30), *random.integers(30, size=(4, 30))]:
        assert 0.05 < precision.total(rows) == pytest.approx(by_pycocotools([pictures[at] for at in rows]), abs=1e-9)


@pytest.mark.parametrize("names", [None, "{0: 'cat', 1: 'dog', 2: 'cow'}", "['cat', 'dog', 'cow']"])
@pytest.mark.parametrize("version", [5, 8, 10])
def test_each_yolo_layout_gives_the_box_where_it_is_in_the_picture(tmp_path, names, version):
    model = one_node(tmp_path / "a.onnx", {"images": (onnx.TensorProto.FLOAT, [1, 3, 64, 64])})
    onnx.helper.set_model_props(graph := onnx.load(model["path"]), {"names": names} if names else {})
    onnx.save(graph, model["path"])
    detector = Yolo(tasks.Description(Assets(model), signature(model), [], []))
    (picture := Image.new("RGB", (256, 128))).paste("white", (64, 32, 192, 64))
    picture.save(tmp_path / "a.png")
    rows, columns = np.nonzero(detector.feeds(str(tmp_path / "a.png"))[0]["images"][0, 0] > 0.9)
    corners = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    assert corners == [16, 24, 48, 32]
    twice = {
        5: [[32, 28, 32, 8, 0.9, 0, 1, 0], [33, 28, 32, 8, 0.5, 0, 1, 0]],
        8: [[32, 28, 32, 8, 0, 0.9, 0], [33, 28, 32, 8, 0, 0.5, 0]],
        10: [[*corners, 0.9, 1]],
    }
    output = np.pad(np.array(twice[version], np.float32), ((0, 250), (0, 0)))
    found = detector.decode({"output0": (output.T if version == 8 else output)[None]}, picture.size)
    assert (found["classes"].tolist(), found["boxes"].tolist()) == ([1], [[0.25, 0.25, 0.5, 0.25]])
    assert found["scores"] == pytest.approx([0.9])


def test_classes_are_matched_by_name_or_else_by_place_or_id():
    categories, used = [(1, "person"), (2, "Hot Dog"), (5, "airplane")], {0, 1, 2}
    assert class_numbers(categories, used, {7: "airplane", 8: "person", 9: "hot_dog"}) == {0: 8, 1: 9, 2: 7}
    assert class_numbers(categories, used, {0: "person", 1: "hotdog", 2: "aeroplane"}) == {0: 0, 1: 1, 2: 2}
    assert class_numbers(categories, used, {1: "person", 2: "hotdog", 5: "aeroplane"}) == {0: 1, 1: 2, 2: 5}
    assert class_numbers(categories, used, {}) == {0: 0, 1: 1, 2: 2}
    with pytest.raises(PressError, match="does not know: Hot Dog, airplane"):
        class_numbers(categories, used, {0: "person", 1: "cat", 2: "cow"})
