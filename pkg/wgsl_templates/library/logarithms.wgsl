// A positive number as (1 + fraction) * 2^octaves, with 1 + fraction in [sqrt(1/2), sqrt(2)).
struct Octaves { octaves: f32, fraction: f32 }

fn octaves_of(x: f32) -> Octaves {
  let parts = float_parts(magnitude(x));
  let above = parts.significand > 0xb504f3u;
  let fraction = f32(i32(parts.significand) - select(0x800000, 0x1000000, above)) * select(0x1p-23f, 0x1p-24f, above);
  return Octaves(f32(parts.exponent + 23 + i32(above)), fraction);
}

// atanh(s) / s - 1 for |s| <= 0.172.
fn atanh_excess(s: f32) -> f32 {
  let z = s * s;
  return z * (0.3333333 + z * (0.20000169 + z * (0.1426858 + z * 0.11792587)));
}

// ln(1 + f) for f in [-0.3, 0.42]. It is 2 atanh(s), arranged so that the division's error hardly counts.
fn log1p_near_zero(f: f32) -> f32 {
  let s = f / (2.0 + f);
  return f - s * fenced(f - 2.0 * atanh_excess(s));
}

// WGSL's own has an absolute error near 1, and is undefined for zero, subnormals and negative numbers.
fn safe_log(x: f32) -> f32 {
  let parts = octaves_of(x);
  var bits = bitcast<u32>(parts.octaves * LN2 + log1p_near_zero(parts.fraction));
  bits = select(bits, magnitude(x), magnitude(x) >= INFINITY_BITS);
  bits = select(bits, NAN_BITS, sign_of(x) != 0u);
  return from_bits(select(bits, INFINITY_BITS | SIGN_BIT, magnitude(x) == 0u));
}

fn log1p(x: f32) -> f32 {
  let y = select(safe_log(1.0 + x), log1p_near_zero(x), (x > -0.3) & (x < 0.42));
  return select(y, x, (magnitude(x) < 0x33000000u) | is_nan(x));
}

fn safe_asinh(x: f32) -> f32 {
  let a = min(abs(x), 4096.0);
  let size = select(log1p(a + a * a / (1.0 + sqrt(1.0 + a * a))), safe_log(abs(x)) + LN2, a == 4096.0);
  return select(with_sign_of(size, x), x, (magnitude(x) < 0x39000000u) | is_nan(x));
}

fn safe_acosh(x: f32) -> f32 {
  let t = fenced(clamp(x, 1.0, 4096.0) - 1.0);
  let y = select(log1p(t + safe_sqrt(t * (t + 2.0))), safe_log(x) + LN2, x > 4096.0);
  return select(y, not_a_number(), (x < 1.0) | is_nan(x));
}

fn safe_atanh(x: f32) -> f32 {
  let a = abs(x);
  let size = select(0.5 * log1p(2.0 * a / (1.0 - a)), select(not_a_number(), infinity(), a == 1.0), a >= 1.0);
  return select(with_sign_of(size, x), x, (magnitude(x) < 0x39000000u) | is_nan(x));
}
