// An unsigned integer that sorts as the float does. Both zeros are equal, and every NaN is greatest.
fn float_key(x: f32) -> u32 { return select(u32(float_rank(x)) ^ SIGN_BIT, 0xffffffffu, is_nan(x)); }

// The same for the bits of a float64.
fn float64_key(bits: vec2u) -> vec2u {
  let sign = vec2u(0u, SIGN_BIT);
  let size = bits & ~sign;
  let key = select(size, negate64(size), is_negative64(bits)) ^ sign;
  return select(key, ~vec2u(), less64(vec2u(0u, 0x7ff00000u), size));
}
