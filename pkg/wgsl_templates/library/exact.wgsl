// A positive number as significand * 2^exponent, with the significand in [2^23, 2^24).
struct FloatParts { significand: u32, exponent: i32 }

fn float_parts(bits: u32) -> FloatParts {
  let field = bits >> 23u;
  let significand = select((bits & 0x7fffffu) | 0x800000u, bits, field == 0u);
  // Converting an integer below 2^24 is exact, and normalizes it.
  let normal = bitcast<u32>(f32(i32(significand)));
  return FloatParts((normal & 0x7fffffu) | 0x800000u, i32(max(field, 1u) + (normal >> 23u)) - 300);
}

// value / 2^shift, ties to even, for a value below 2^31 and a shift from 1 to 31.
fn shift_to_nearest(value: u32, shift: u32) -> u32 {
  return (value + (1u << (shift - 1u)) - 1u + ((value >> shift) & 1u)) >> shift;
}

// The float32 nearest to significand * 2^exponent, as bits. The significand is in [2^25, 2^27), and is odd if inexact.
fn nearest_float(significand: u32, exponent: i32) -> u32 {
  let spare = 2 + i32(significand >> 26u);
  let field = exponent + spare + 150;
  let rounded = shift_to_nearest(significand, u32(min(spare + max(1 - field, 0), 31)));
  return min((u32(clamp(field, 1, 255) - 1) << 23u) + rounded, INFINITY_BITS);
}

// IEEE division. WGSL's own is good to 2.5 ULP and may flush subnormals, so it only gives the first guess.
fn exact_divide(a: f32, b: f32) -> f32 {
  let x = magnitude(a);
  let y = magnitude(b);
  let top = float_parts(x);
  let bottom = float_parts(y);
  let divisor = i32(bottom.significand);
  let inverse = 1.0 / f32(divisor);
  // The remainders are small, so arithmetic that wraps at 2^32 gets them right.
  var quotient = i32(f32(i32(top.significand)) * inverse * 0x1p26f);
  var remainder = i32(top.significand << 26u) - quotient * divisor;
  let correction = i32(round(f32(remainder) * inverse));
  remainder -= correction * divisor;
  quotient += correction - i32(remainder < 0);
  var bits = nearest_float(u32(quotient) | u32(remainder != 0), top.exponent - bottom.exponent - 26);
  bits = select(bits, 0u, (x == 0u) | (y == INFINITY_BITS));
  bits = select(bits, INFINITY_BITS, (y == 0u) | (x == INFINITY_BITS));
  let undefined = (max(x, y) > INFINITY_BITS) | ((x == y) & ((x == 0u) | (x == INFINITY_BITS)));
  return from_bits(select(bits | (sign_of(a) ^ sign_of(b)), NAN_BITS, undefined));
}

// IEEE multiplication, also where the backend flushes subnormals.
fn exact_multiply(a: f32, b: f32) -> f32 {
  let x = magnitude(a);
  let y = magnitude(b);
  var bits = bitcast<u32>(a * b);
  let tiny = (min(x, y) < 0x800000u) | ((x >> 23u) + (y >> 23u) < 128u);
  if (tiny & (min(x, y) != 0u) & (max(x, y) <= INFINITY_BITS)) {
    let p = float_parts(x);
    let q = float_parts(y);
    let wide = full_product(p.significand, q.significand);
    let significand = (wide.y << 11u) | (wide.x >> 21u) | u32((wide.x << 11u) != 0u);
    bits = select(nearest_float(significand, p.exponent + q.exponent + 21), INFINITY_BITS, max(x, y) == INFINITY_BITS);
    bits |= sign_of(a) ^ sign_of(b);
  }
  return from_bits(bits);
}

// C's `fmod`, which has the sign of a and is always exact: long division on the significands, 8 bits at a time.
fn exact_remainder(a: f32, b: f32) -> f32 {
  if ((magnitude(a) >= INFINITY_BITS) | (magnitude(b) == 0u) | is_nan(b)) { return not_a_number(); }
  if (magnitude(a) < magnitude(b)) { return a; }
  let top = float_parts(magnitude(a));
  let bottom = float_parts(magnitude(b));
  var rest = top.significand % bottom.significand;
  for (var left = top.exponent - bottom.exponent; left > 0; left -= 8) {
    rest = (rest << u32(min(left, 8))) % bottom.significand;
  }
  let parts = float_parts(bitcast<u32>(f32(i32(rest))));
  let bits = nearest_float(parts.significand << 2u, parts.exponent + bottom.exponent - 2);
  return from_bits(select(bits, 0u, rest == 0u) | sign_of(a));
}

// With the sign of b.
fn exact_modulo(a: f32, b: f32) -> f32 {
  let rest = exact_remainder(a, b);
  return with_sign_of(select(rest, rest + b, (magnitude(rest) != 0u) & (sign_of(rest) != sign_of(b))), b);
}

// round_to_int(exact_divide(a, b)). WGSL's own division gives the same unless it lands next to a tie.
fn rounded_quotient(a: f32, b: f32) -> i32 {
  let guess = a / b;
  let whole = round(guess);
  let ordinary = (magnitude(b) - 0x10000000u < 0x60000000u) & (magnitude(a) < INFINITY_BITS) & (magnitude(guess) < 0x48000000u);
  if (ordinary & (abs(guess - whole) + abs(guess) * 0x1p-20f < 0.5)) { return i32(whole); }
  return round_to_int(exact_divide(a, b));
}
