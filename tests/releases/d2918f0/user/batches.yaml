database: .
aliases:
  everything: [channels, blocks]
channels:
  inputs: [classifier/model.onnx]
  data: reviews.tsv
  configs:
    - passes: { quantize: { type: OnnxDynamicQuantization, per_channel: "${matrix.apart}" } }
  matrix:
    apart: [false, true]
  local: { concurrency: 1, timeout: 90m }
blocks:
  inputs: ["emb*/model.onnx", [fragile.onnx, symmetric]]
  platform: cpu
  configs:
    - passes: { quantize: { type: OnnxBlockWiseRtnQuantization, block_size: "${matrix.block}" } }
  matrix:
    block: [16, 32, 64]
    exclude: [{ block: 64 }]
