// log(e^a + e^b). An infinite greater operand is the answer, and subtracting it would give NaN.
fn log_add_exp(a: f32, b: f32) -> f32 {
  let top = float_max(a, b);
  return select(top + log1p(safe_exp(-abs(a - b))), top, magnitude(top) >= INFINITY_BITS);
}

// Rounded down.
fn square_root64(a: vec2u) -> u32 {
  var root = 0u;
  for (var bit = SIGN_BIT; bit != 0u; bit >>= 1u) {
    root |= select(bit, 0u, less64(a, full_product(root | bit, root | bit)));
  }
  return root;
}
