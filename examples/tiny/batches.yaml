# Six runs: every block size with each kind of rounding. Paths are relative to this file.
blocks:
  inputs: [network.onnx]
  configs:
    - int4
    - passes:
        quantize:
          block_size: ${matrix.block}
          is_symmetric: ${matrix.symmetric}
  matrix:
    block: [32, 64, 128]
    symmetric: [true, false]

# Three runs, one for each preset.
precisions:
  inputs: [network.onnx]
  matrix:
    configs: [int8, int4, fp16]
