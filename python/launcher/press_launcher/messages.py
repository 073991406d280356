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
    "drive_endpoint": ("DriveEndpoint", "Capacity"),
    "package": ("Package", "Packaged"),
    "load_pair": ("LoadPair", "Intake"),
    "try_one": ("TryOne", "Tried"),
    "find_disagreements": ("FindDisagreements", "Disagreements"),
    "load_server": ("LoadServer", "ServedModel"),
    "answer_requests": ("AnswerRequests", "None"),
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
    commit: NotRequired[str | None]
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
    budget: NotRequired[float | None]
    selection_drop: NotRequired[float | None]
    evidence: NotRequired[Evidence]
    method: ScoreMethod
    values: list[float]
    floor: NotRequired[float | None]
    inputs: NotRequired[int | None]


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
    over_http: NotRequired[bool]
    server: NotRequired[ServerSettings | None]


class Serving(TypedDict):
    sessions: int
    threads: int
    max_batch: int


class ServerSettings(TypedDict):
    slo_ms: float
    wait_ms: float
    batched: Serving
    alone: Serving
    is_exact: bool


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


class DriveEndpoint(TypedDict):
    model: Model
    file: str
    inputs: Inputs
    load: Load
    port: int
    name: str
    takes: list[Any]
    serving: Serving


class Package(TypedDict):
    of: ModelInUse
    output: str
    folder: str
    private: list[str]
    restores_names: bool


class ModelInUse(TypedDict):
    model: ModelToMeasure
    on: Placement
    data: NotRequired[str | None]
    task: NotRequired[str | None]
    commit: NotRequired[str | None]
    runs_here: bool


class Packaged(TypedDict):
    base: BaseModel
    intake: Intake
    folder: str
    has_script: bool
    checked_rows: int
    loader: NotRequired[str | None]


class BaseModel(TypedDict):
    hub_name: NotRequired[str | None]
    commit: NotRequired[str | None]
    licence: NotRequired[str | None]
    licence_name: NotRequired[str | None]
    licence_link: NotRequired[str | None]


class Intake(TypedDict):
    task: str
    kind: InputKind
    fields: list[str]
    example: Any


InputKind: TypeAlias = "Literal[\"text\",\"picture\",\"clip\",\"arrays\"]"


class LoadPair(TypedDict):
    of: ModelInUse
    baseline: NotRequired[ModelToMeasure | None]
    digests: str
    outputs: NotRequired[KeptOutputs | None]


class TryOne(TypedDict):
    input: str
    preview: bool


class Tried(TypedDict):
    input: str
    baseline: Any
    result: Any
    baseline_ms: NotRequired[float | None]
    result_ms: float
    baseline_in_words: NotRequired[str | None]
    result_in_words: str
    differ: NotRequired[bool | None]
    distance: NotRequired[float | None]
    texts: list[str]
    picture: NotRequired[str | None]


class FindDisagreements(TypedDict):
    pass


class Disagreements(TypedDict):
    rows: int
    found: list[Disagreement]


class Disagreement(TypedDict):
    row: int
    line: NotRequired[int | None]
    input: str
    to_try: NotRequired[str | None]
    label: NotRequired[str | None]
    baseline: str
    result: str
    effect: NotRequired[Effect | None]
    distance: float


Effect: TypeAlias = "Literal[\"worse\",\"same\",\"better\"]"


class LoadServer(TypedDict):
    of: ModelInUse
    name: str
    settings: ServerSettings
    most_body_bytes: int


class ServedModel(TypedDict):
    platform: str
    inputs: list[Any]
    outputs: list[Any]
    serving: Serving
    intake: Intake


class AnswerRequests(TypedDict):
    pass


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
    event: Literal["answered"]
    answered: Answered


class _Event8(TypedDict):
    event: Literal["done"]
    result: Any


class _Event9(TypedDict):
    event: Literal["failed"]
    error: Problem


Event: TypeAlias = "_Event0 | _Event1 | _Event2 | _Event3 | _Event4 | _Event5 | _Event6 | _Event7 | _Event8 | _Event9"


StageKind: TypeAlias = "Literal[\"environment\",\"probe\",\"download\",\"startup\",\"pass\",\"evaluation\",\"verification\",\"inputs\",\"measurement\"] | Literal[\"dispatch\"] | Literal[\"transfer\"]"


class Answered(TypedDict):
    id: int
    status: int
    body: str
    header_length: NotRequired[int | None]
    queue_seconds: float
    inference_seconds: float
    batch_size: int


class Folders(TypedDict):
    working_folder: str
    temporary_folder: str


class Enough(TypedDict):
    enough: list[bool]


class HttpRequest(TypedDict):
    id: int
    route: Route
    body: str
    header_length: NotRequired[int | None]
    is_json: bool
    is_compressed: bool


Route: TypeAlias = "Literal[\"infer\",\"predict\"]"
