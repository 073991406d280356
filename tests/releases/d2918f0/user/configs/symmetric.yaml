passes: { quantize: { is_symmetric: true } }
