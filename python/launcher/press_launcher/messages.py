"""The messages between the runner and the launcher. Generated from crates/runtime/src/protocol: edit those."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

if TYPE_CHECKING:
    from typing import NotRequired

VERSION = 1
# The types of each request and of its answer.
REQUESTS = {
    "probe": ("Probe", "Probed"),
    "prove": ("Prove", "None"),
    "compare_with_cpu": ("CompareWithCpu", "float"),
    "download": ("Download", "Downloaded"),
    "build": ("Build", "Built"),
    "verify": ("Verify", "Verified"),
    "try_input": ("TryInput", "None"),
    "inspect_data": ("InspectData", "None"),
    "prepare": ("Prepare", "Prepared"),
    "measure": ("Measure", "Measured"),
    "memory": ("Memory", "PeakMemory"),
    "profile": ("Profile", "list[list[OperatorTime]]"),
    "generate": ("Generate", "list[list[Generation]]"),
    "describe": ("Describe", "Described"),
    "census": ("Census", "Weights"),
    "calibrate": ("Calibrate", "Any"),
    "rank_nodes": ("RankNodes", "list[NodeError]"),
    "find_capacity": ("FindCapacity", "Capacity"),
}


Probe = TypedDict("Probe", {"import": "bool"})


class Probed(TypedDict):
    python: str
    packages: dict[str, str]
    editable: bool


class Prove(TypedDict):
    target: Target
    torch_cuda: bool


class Target(TypedDict):
    provider: str
    device: str


class CompareWithCpu(TypedDict):
    original: str
    result: str
    target: Target


class Download(TypedDict):
    model: HubModel


class HubModel(TypedDict):
    name: str
    revision: str
    marker: str


class Downloaded(TypedDict):
    offline: bool


class Build(TypedDict):
    recipe: Any
    job_folder: str
    output_folder: str
    pass_store: str
    packages: dict[str, str]
    code_digest: NotRequired[str | None]
    reuse: bool
    only_own: NotRequired[str | None]
    apart: bool
    build_only: bool


class Built(TypedDict):
    outputs: list[Model]
    whole: NotRequired[Model | None]
    alternatives: list[Model]
    adapters: list[str]
    trials: list[Trial]
    size_bytes: NotRequired[int | None]
    baseline: NotRequired[Baseline | None]
    steps: list[Step]
    sources: NotRequired[list[Stamp] | None]
    evaluator: list[EvaluatorMetric]


class Model(TypedDict):
    format: ModelFormat
    path: str
    size_bytes: NotRequired[int | None]
    digest: NotRequired[str | None]
    olive: Any


ModelFormat: TypeAlias = "Literal[\"onnx\",\"pytorch\",\"openvino\",\"other\"] | Literal[\"onnx_encoder_decoder\"]"


class Trial(TypedDict):
    settings: dict[str, Any]
    metrics: dict[str, float]
    output: NotRequired[str | None]


class _Baseline0(TypedDict):
    model: Model
    origin: Literal["input"]


_Baseline1 = TypedDict("_Baseline1", {"model": "Model", "origin": "Literal[\"pass\"]", "pass": "str"})


class _Baseline2(TypedDict):
    model: Model
    origin: Literal["framework"]


class _Baseline3(TypedDict):
    model: Model
    origin: Literal["chosen"]


Baseline: TypeAlias = "_Baseline0 | _Baseline1 | _Baseline2 | _Baseline3"


Step = TypedDict("Step", {"pass": "str", "model": "Model"})


class Stamp(TypedDict):
    path: str
    size: int
    modified_ns: int
    changed_ns: int


class EvaluatorMetric(TypedDict):
    name: str
    input: NotRequired[float | None]
    output: NotRequired[float | None]
    higher_is_better: NotRequired[bool | None]


class Verify(TypedDict):
    models: list[Model]
    on: NotRequired[Placement | None]


class Placement(TypedDict):
    target: Target
    threads: int
    threads_chosen: bool
    through_openvino: bool
    spins: bool


class Verified(TypedDict):
    loaded: bool


class TryInput(TypedDict):
    source: Any
    on: Placement
    data: NotRequired[str | None]
    task: NotRequired[str | None]


class InspectData(TypedDict):
    data: str


class Prepare(TypedDict):
    recipe: Any
    task: NotRequired[str | None]
    candidates: list[ModelToMeasure]
    baseline: NotRequired[ModelToMeasure | None]
    data: NotRequired[str | None]
    batch_size: NotRequired[int | None]
    shapes: dict[str, list[int]]
    strict: bool
    part: NotRequired[str | None]
    file: str


class ModelToMeasure(TypedDict):
    name: str
    job: NotRequired[int | None]
    format: ModelFormat
    path: str
    size_bytes: NotRequired[int | None]
    digest: NotRequired[str | None]
    olive: Any
    source: Any
    folder: str
    calibrated_on: NotRequired[int | None]


class Prepared(TypedDict):
    task: str
    inputs: Inputs
    paired: bool
    sizes: list[int | None]


class Inputs(TypedDict):
    origin: InputsOrigin
    name: str
    count: int
    batch_size: int
    shape: NotRequired[str]
    digest: NotRequired[str | None]


InputsOrigin: TypeAlias = "Literal[\"file\",\"recipe\",\"synthesised\"]"


class Measure(TypedDict):
    candidates: list[ModelToMeasure]
    baseline: NotRequired[ModelToMeasure | None]
    on: Placement
    file: str
    digests: str
    metric: NotRequired[Metric | None]
    outputs: NotRequired[KeptOutputs | None]
    scoring_seconds: NotRequired[float | None]
    seconds: float
    together: bool
    generates: bool


class Metric(TypedDict):
    path: str
    source: str


class KeptOutputs(TypedDict):
    folder: str
    conditions: Any


class Measured(TypedDict):
    runtime: str
    count: int
    labels: list[int]
    other_load: NotRequired[float | None]
    blocks: NotRequired[int | None]
    calls_per_visit: int
    spins: bool
    by_generation: bool
    candidates: list[Sampled]
    baseline: NotRequired[Sampled | None]


class Sampled(TypedDict):
    digest: NotRequired[str | None]
    threads: int
    latency_ns: list[int]
    audio_seconds: NotRequired[float | None]
    engine_build_seconds: NotRequired[float | None]
    generations: list[Generation]
    classes: list[int]
    scores: list[ScoreSamples]


class Generation(TypedDict):
    first_token_ns: int
    token_ns: list[int]


class ScoreSamples(TypedDict):
    key: str
    label: str
    heading: str
    phrase: str
    higher_is_better: bool
    unit: DropUnit
    format: ScoreFormat
    is_agreement: bool
    has_limit: bool
    limit: NotRequired[float | None]
    evidence: NotRequired[Evidence]
    method: ScoreMethod
    values: list[float]
    floor: NotRequired[float | None]


DropUnit: TypeAlias = "Literal[\"points\"] | Literal[\"percent\"]"


ScoreFormat: TypeAlias = "Literal[\"percent\"] | Literal[\"decimal\"] | Literal[\"number\"]"


class Evidence(TypedDict):
    worst_part: NotRequired[str]
    damage: NotRequired[list[Problem]]
    doubts: NotRequired[list[Problem]]
    expected_drop: NotRequired[float | None]


class Problem(TypedDict):
    code: str
    message: str
    hint: str


ScoreMethod: TypeAlias = "Literal[\"share\"] | Literal[\"mean\"] | Literal[\"geometric_mean\"] | Literal[\"bootstrap\"]"


class Memory(TypedDict):
    model: Model
    on: Placement
    file: str


class PeakMemory(TypedDict):
    bytes: int


class Profile(TypedDict):
    models: list[ModelToMeasure]
    on: Placement
    file: str


class OperatorTime(TypedDict):
    operator: str
    provider: str
    nodes: list[str]
    call_ns: int


class Generate(TypedDict):
    models: list[Model]
    on: Placement


class Describe(TypedDict):
    source: Any


class Described(TypedDict):
    onnx: NotRequired[Model | None]
    files: dict[str, Any]


class Census(TypedDict):
    model: Model


class Weights(TypedDict):
    matrices: int
    convolutions: int
    tables: int
    has_attention: bool
    reads_first_token: bool
    is_from_dynamo: bool
    full_precision: bool


class Calibrate(TypedDict):
    model: Model
    file: str
    folder: str


class RankNodes(TypedDict):
    original: Model
    quantised: Model
    preprocessed: bool
    file: str


class NodeError(TypedDict):
    name: str
    operator: str
    error: float
    has_weights: bool
    excluded: NotRequired[bool]


class FindCapacity(TypedDict):
    model: Model
    on: Placement
    file: str
    inputs: Inputs
    load: Load
    fitting: int


class Load(TypedDict):
    slo_ms: float
    bursty: bool
    seed: int
    wait_ms: float
    seconds: int
    rate: NotRequired[float | None]
    serving: NotRequired[Serving | None]


class Serving(TypedDict):
    sessions: int
    threads: int
    max_batch: int


class Capacity(TypedDict):
    inputs: Inputs
    fixed_batch: NotRequired[int | None]
    format: NotRequired[str | None]
    has_batch_axis: NotRequired[bool | None]
    provider_options: NotRequired[dict[str, str]]
    alone_ms: NotRequired[float | None]
    grid: list[GridPoint]
    trials: list[LoadTrial]
    unbatched: NotRequired[int | None]
    batched: NotRequired[int | None]
    other_load: NotRequired[float | None]


class GridPoint(TypedDict):
    serving: Serving
    calls: int
    latency_ms: float
    slowest_ms: float
    throughput: float


class LoadTrial(TypedDict):
    serving: Serving
    rate: float
    throughput: float
    requests: int
    misses: int
    cut_short: bool
    holds: bool
    p50_ms: float
    p99_ms: float
    percentiles_ms: list[float]
    queueing_ms: float
    preparation_ms: float
    inference_ms: float
    mean_batch: float
    largest_batch: int


class _Event0(TypedDict):
    event: Literal["ready"]
    process: int


class _Event1(TypedDict):
    event: Literal["waited"]
    seconds: float


class _Event2(TypedDict):
    event: Literal["stage_started"]
    kind: StageKind
    name: str
    detail: str
    alone: bool


class _Event3(TypedDict):
    event: Literal["progress"]
    fraction: NotRequired[float | None]
    detail: str


class _Event4(TypedDict):
    event: Literal["sampled"]
    latency_ns: list[list[int]]
    calls_per_visit: int


class _Event5(TypedDict):
    event: Literal["stage_finished"]
    cached: bool
    failed: bool


class _Event6(TypedDict):
    event: Literal["note"]
    note: Problem


class _Event7(TypedDict):
    event: Literal["done"]
    result: Any


class _Event8(TypedDict):
    event: Literal["failed"]
    error: Problem


Event: TypeAlias = "_Event0 | _Event1 | _Event2 | _Event3 | _Event4 | _Event5 | _Event6 | _Event7 | _Event8"


StageKind: TypeAlias = "Literal[\"environment\",\"probe\",\"download\",\"startup\",\"pass\",\"evaluation\",\"verification\",\"inputs\",\"measurement\"] | Literal[\"dispatch\"] | Literal[\"transfer\"]"


class Folders(TypedDict):
    working_folder: str
    temporary_folder: str


class Enough(TypedDict):
    enough: list[bool]
