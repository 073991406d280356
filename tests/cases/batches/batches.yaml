database: ..

aliases:
  nightly: [precisions, sweep-*]      # 4 + 6 + 2 = 12 runs

# A model as input, two named configs, two platforms: 4 runs.
precisions:
  inputs: [tiny.onnx]
  matrix:
    configs: [int8, int4]
    platform: [cpu, cuda]

# A whole-value placeholder keeps its type: 6 runs, with integers and booleans in the recipe.
sweep-blocks:
  inputs: [tiny.onnx]
  configs:
    - int4
    - passes: { quantize: { block_size: "${matrix.block}", is_symmetric: "${matrix.symmetric}" } }
  matrix:
    block: [32, 64, 128]
    symmetric: [true, false]
  local: { concurrency: 2, timeout: 600 }

# A placeholder inside a config's name: 2 runs.
sweep-bits:
  inputs: [tiny.onnx]
  configs: ["int${matrix.bits}"]
  matrix:
    bits: [4, 8]

# A recipe as input, with configs of its own, in each spelling: 4 runs.
per-input:
  inputs:
    - good.json
    - good.json: { passes: { quantize: { per_channel: true } } }
    - good.json: [int8, { passes: { quantize: { reduce_range: true } } }]
    - [good.json, { passes: { quantize: { per_channel: true, reduce_range: true } } }]

# A key that starts with a dot holds anchors and is no batch.
.shared: &shared
  configs: [int8]

# A wildcard and a merge key: 1 run.
merged:
  <<: *shared
  inputs: ["*.onnx"]
