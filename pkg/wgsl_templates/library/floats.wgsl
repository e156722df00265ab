const SIGN_BIT = 0x80000000u;
const INFINITY_BITS = 0x7f800000u;
const NAN_BITS = 0x7fc00000u;

// As a function, this also builds the infinities and NaNs that WGSL refuses as constants.
fn from_bits(bits: u32) -> f32 { return bitcast<f32>(bits); }

fn infinity() -> f32 { return from_bits(INFINITY_BITS); }

fn not_a_number() -> f32 { return from_bits(NAN_BITS); }

fn magnitude(x: f32) -> u32 { return bitcast<u32>(x) & ~SIGN_BIT; }

fn sign_of(x: f32) -> u32 { return bitcast<u32>(x) & SIGN_BIT; }

fn flip_sign(x: f32) -> f32 { return from_bits(bitcast<u32>(x) ^ SIGN_BIT); }

// On the bits, since a backend may assume that NaN never occurs.
fn is_nan(x: f32) -> bool { return magnitude(x) > INFINITY_BITS; }

fn is_infinite(x: f32) -> bool { return magnitude(x) == INFINITY_BITS; }

// An integer that sorts as the float does. Comparing these keeps subnormals apart from zero.
fn float_rank(x: f32) -> i32 { return select(i32(magnitude(x)), -i32(magnitude(x)), sign_of(x) != 0u); }

fn float_less(a: f32, b: f32) -> bool {
  return (float_rank(a) < float_rank(b)) & (max(magnitude(a), magnitude(b)) <= INFINITY_BITS);
}

fn float_equal(a: f32, b: f32) -> bool { return (float_rank(a) == float_rank(b)) & !is_nan(a); }

// NaN if either is.
fn float_max(a: f32, b: f32) -> f32 { return select(select(max(a, b), b, is_nan(b)), a, is_nan(a)); }

// NaN if either is.
fn float_min(a: f32, b: f32) -> f32 { return select(select(min(a, b), b, is_nan(b)), a, is_nan(a)); }

// The nearest integer, ties to even, held within 2^30 before it is converted. NaN gives 0.
fn round_to_int(x: f32) -> i32 {
  let held = from_bits(sign_of(x) | min(magnitude(x), 0x4e800000u));
  return select(i32(round(held)), 0, is_nan(x));
}

fn with_sign_of(size: f32, x: f32) -> f32 { return from_bits(magnitude(size) | sign_of(x)); }

// `value`, unless `x` is NaN.
fn keep_nan(value: f32, x: f32) -> f32 { return select(value, x, is_nan(x)); }

// The same finite number. A compiler may regroup sums and products, but not across this.
fn fenced(x: f32) -> f32 { return max(x, -3.4e38); }

// A negative subnormal gives -1, also where the backend reads it as zero.
fn safe_floor(x: f32) -> f32 { return keep_nan(select(floor(x), -1.0, (float_rank(x) < 0) & (x > -1.0)), x); }

// Toward zero. What does not fit gives 0, as in ml_dtypes.
fn truncate_within(x: f32, least: i32, greatest: i32) -> i32 {
  let whole = round_to_int(trunc(x));
  return select(0, whole, (whole >= least) & (whole <= greatest));
}
