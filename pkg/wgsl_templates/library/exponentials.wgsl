const LN2 = 0.6931472;
const LOG2_E = 1.442695;

// e^r - 1 for |r| <= ln(2) / 2.
fn expm1_near_zero(r: f32) -> f32 {
  return r + r * r * (0.5 + r * (0.16666538 + r * (0.041666266 + r * (0.0083672395 + r * 0.0013947585))));
}

// x - n ln(2). The first part of ln(2) is short enough for its product to be exact.
fn less_octaves(x: f32, n: f32) -> f32 { return fenced(x - n * 0x1.62e4p-1f) - n * 1.4286068e-6; }

// x * 2^n for x in [0.5, 2) and n in [-200, 128]. What would be subnormal is 0.
fn times_power_of_two(x: f32, n: f32) -> f32 {
  let bits = bitcast<i32>(x) + (i32(n) << 23u);
  return from_bits(select(min(u32(bits), INFINITY_BITS), 0u, bits < 0x800000));
}

// WGSL's own is only good to 3 + 2|x| ULP, and undefined where it overflows.
fn safe_exp(x: f32) -> f32 {
  let held = clamp(x, -88.0, 89.0);
  let n = round(held * LOG2_E);
  return keep_nan(times_power_of_two(1.0 + expm1_near_zero(less_octaves(held, n)), n), x);
}

// e^x for x up to about 0, where WGSL's own cannot overflow and errs only in results too small to matter.
fn decay(x: f32) -> f32 { return keep_nan(select(exp(max(x, -87.0)), 0.0, x < -87.0), x); }

// e^x - 1 for x in [-80, 80].
fn expm1_in_range(x: f32) -> f32 {
  let n = round(x * LOG2_E);
  let scale = from_bits(u32(i32(n) + 127) << 23u);
  return scale * fenced(expm1_near_zero(less_octaves(x, n))) + fenced(scale - 1.0);
}

fn expm1(x: f32) -> f32 {
  if ((x > 80.0) | is_nan(x)) { return safe_exp(x); }
  return select(expm1_in_range(max(x, -20.0)), x, magnitude(x) < 0x33000000u);
}

fn sigmoid(x: f32) -> f32 {
  let e = safe_exp(-abs(x));
  return keep_nan(select(1.0, e, x < 0.0) / (1.0 + e), x);
}

fn softplus(x: f32) -> f32 { return keep_nan(max(x, 0.0) + log1p(safe_exp(-abs(x))), x); }

// WGSL's own overflows to NaN on some backends, and loses small arguments.
fn safe_tanh(x: f32) -> f32 {
  let e = expm1_in_range(-2.0 * min(abs(x), 10.0));
  return select(with_sign_of(e / (2.0 + e), x), x, (magnitude(x) < 0x39000000u) | is_nan(x));
}

// e^|x| / 2, which is finite a little further than e^|x|.
fn half_exp(x: f32) -> f32 {
  let held = min(abs(x), 89.6);
  let n = round(held * LOG2_E);
  return times_power_of_two(1.0 + expm1_near_zero(less_octaves(held, n)), n - 1.0);
}

fn safe_sinh(x: f32) -> f32 {
  let e = expm1_in_range(min(abs(x), 10.0));
  let size = select(0.5 * (e + e / (e + 1.0)), half_exp(x), abs(x) > 10.0);
  return select(with_sign_of(size, x), x, (magnitude(x) < 0x39000000u) | is_nan(x));
}

fn safe_cosh(x: f32) -> f32 {
  let h = half_exp(x);
  return keep_nan(h + 0.25 / min(h, 1e30), x);
}

// The probability that a standard normal variable exceeds |x|, to within 1e-7.
fn normal_tail(x: f32) -> f32 {
  let t = min(abs(x), 6.0);
  let high = -3.5087546e-4 + t * (-1.13342176e-4 + t * (2.8827735e-5 + t * (-2.888875e-6 + t * 1.1306617e-7)));
  let exponent = t * (-1.1511152 + t * (-0.45912173 + t * (-0.05274234 + t * (0.007384239 + t * high)))) - 1.0;
  return select(exp2(exponent), 0.0, t == 6.0);
}

fn gelu(x: f32) -> f32 {
  let tail = normal_tail(x);
  return x * select(1.0 - tail, tail, x < 0.0);
}

// x (1 + tanh(t)) / 2 is x / (1 + e^-2t). The error of `exp2` grows only where the result is all but zero.
fn tanh_gelu(x: f32) -> f32 {
  let held = clamp(x, -10.0, 10.0);
  let share = 1.0 / (1.0 + exp2(held * (-2.3022082 - 0.10294324 * held * held)));
  return x * select(share, f32(x > 0.0), abs(x) > 9.0);
}

fn erf(x: f32) -> f32 {
  let z = x * x;
  let high = -0.026844105 + z * (0.0051369965 - z * 6.937276e-4);
  let near = x * (1.1283792 + z * (-0.3761263 + z * (0.11283537 + z * high)));
  let far = with_sign_of(1.0 - 2.0 * normal_tail(1.4142135 * x), x);
  return keep_nan(select(far, near, abs(x) < 0.7), x);
}
