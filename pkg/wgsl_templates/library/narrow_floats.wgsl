// A narrow float's magnitude as float32 bits. Done on integers, since the pack functions may flush subnormals.
fn widen(code: u32, fraction: u32, bias: u32) -> u32 {
  let subnormal = f32(i32(code)) * from_bits((128u - bias - fraction) << 23u);
  return select((code << (23u - fraction)) + ((127u - bias) << 23u), bitcast<u32>(subnormal), (code >> fraction) == 0u);
}

// The magnitude of the nearest narrow float, ties to even, as if its exponent had no upper end.
fn narrow(value: f32, fraction: u32, bias: u32) -> u32 {
  let bits = magnitude(value);
  let field = min(bits >> 23u, 128u - bias);
  let shift = min(151u - fraction - bias - field, 31u);
  return shift_to_nearest(bits - ((max(field, 1u) - 1u) << 23u), shift);
}

fn decode_float16(bits: u32) -> f32 {
  let code = bits & 0x7fffu;
  let size = select(widen(code, 10u, 15u), (code << 13u) | INFINITY_BITS, code >= 0x7c00u);
  return from_bits(size | ((bits << 16u) & SIGN_BIT));
}

fn encode_float16(value: f32) -> u32 {
  return select(min(narrow(value, 10u, 15u), 0x7c00u), 0x7e00u, is_nan(value)) | (sign_of(value) >> 16u);
}

fn decode_bfloat16(bits: u32) -> f32 { return from_bits(bits << 16u); }

fn encode_bfloat16(value: f32) -> u32 {
  return select(shift_to_nearest(magnitude(value), 16u), 0x7fc0u, is_nan(value)) | (sign_of(value) >> 16u);
}

fn decode_float8_e4m3fn(bits: u32) -> f32 {
  let code = bits & 0x7fu;
  return from_bits(select(widen(code, 3u, 7u), NAN_BITS, code == 0x7fu) | ((bits << 24u) & SIGN_BIT));
}

fn encode_float8_e4m3fn(value: f32) -> u32 { return min(narrow(value, 3u, 7u), 0x7fu) | (sign_of(value) >> 24u); }

fn decode_float8_e5m2(bits: u32) -> f32 { return decode_float16(bits << 8u); }

fn encode_float8_e5m2(value: f32) -> u32 {
  return select(min(narrow(value, 2u, 15u), 0x7cu), 0x7eu, is_nan(value)) | (sign_of(value) >> 24u);
}

// In the "fnuz" types, the code of negative zero is the only NaN.
fn decode_fnuz(bits: u32, fraction: u32, bias: u32) -> f32 {
  let value = widen(bits & 0x7fu, fraction, bias) | ((bits << 24u) & SIGN_BIT);
  return from_bits(select(value, NAN_BITS, value == SIGN_BIT));
}

fn encode_fnuz(value: f32, fraction: u32, bias: u32) -> u32 {
  let code = narrow(value, fraction, bias);
  return select(select(code | (sign_of(value) >> 24u), 0u, code == 0u), 0x80u, code > 0x7fu);
}

fn decode_float8_e4m3fnuz(bits: u32) -> f32 { return decode_fnuz(bits, 3u, 8u); }
fn encode_float8_e4m3fnuz(value: f32) -> u32 { return encode_fnuz(value, 3u, 8u); }

fn decode_float8_e5m2fnuz(bits: u32) -> f32 { return decode_fnuz(bits, 2u, 16u); }
fn encode_float8_e5m2fnuz(value: f32) -> u32 { return encode_fnuz(value, 2u, 16u); }

fn decode_float8_e8m0fnu(bits: u32) -> f32 {
  let field = bits & 0xffu;
  return from_bits((field << 23u) | select(0u, 0x400000u, (field == 0u) | (field == 0xffu)));
}

// Toward zero. Cast rounds with `round_to_octave`.
fn encode_float8_e8m0fnu(value: f32) -> u32 { return magnitude(value) >> 23u; }

// The 4- and 6-bit types have neither infinity nor NaN, and saturate.
fn decode_finite(bits: u32, width: u32, fraction: u32, bias: u32) -> f32 {
  let code = bits & ((1u << (width - 1u)) - 1u);
  return from_bits(widen(code, fraction, bias) | ((bits << (32u - width)) & SIGN_BIT));
}

fn encode_finite(value: f32, width: u32, fraction: u32, bias: u32) -> u32 {
  return min(narrow(value, fraction, bias), (1u << (width - 1u)) - 1u) | (sign_of(value) >> (32u - width));
}

fn decode_float4_e2m1fn(bits: u32) -> f32 { return decode_finite(bits, 4u, 1u, 1u); }
fn encode_float4_e2m1fn(value: f32) -> u32 { return encode_finite(value, 4u, 1u, 1u); }

fn decode_float6_e2m3fn(bits: u32) -> f32 { return decode_finite(bits, 6u, 3u, 1u); }
fn encode_float6_e2m3fn(value: f32) -> u32 { return encode_finite(value, 6u, 3u, 1u); }

fn decode_float6_e3m2fn(bits: u32) -> f32 { return decode_finite(bits, 6u, 2u, 3u); }
fn encode_float6_e3m2fn(value: f32) -> u32 { return encode_finite(value, 6u, 2u, 3u); }

// The code of a float8_e8m0fnu. Adding `nudge` to the fraction's bits decides how it rounds.
fn round_to_octave(value: f32, nudge: u32, saturating: bool) -> u32 {
  let bits = magnitude(value);
  // The least code stands for a subnormal, whose fraction starts one bit lower.
  let code = select((bits + nudge) >> 23u, (2u * max(bits, 0x400000u) - 0x800000u + nudge) >> 23u, bits < 0x800000u);
  return select(select(select(code, 0xffu, bits < 0x400000u), min(code, 0xfeu), saturating), 0xffu, is_nan(value));
}
