# Each mistake is reported, with its line, in one go.
database: ..

aliases:
  loop: [round]                       # a cycle
  round: [loop]

broken:
  inputs:
    - tiny.onnx
    -                                 # an empty input
    - nowhere/*.onnx                  # matches nothing
  configs: ["int${matrix.bitz}"]      # no such matrix key
  matrix:
    bits: [4, 8]
  platfrom: cpu                       # an unknown key
