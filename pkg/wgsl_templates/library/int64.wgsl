fn full_product(a: u32, b: u32) -> vec2u {
  let low = (a & 0xffffu) * (b & 0xffffu);
  let cross1 = (a >> 16u) * (b & 0xffffu) + (low >> 16u);
  let cross2 = (a & 0xffffu) * (b >> 16u) + (cross1 & 0xffffu);
  return vec2u(a * b, (a >> 16u) * (b >> 16u) + (cross1 >> 16u) + (cross2 >> 16u));
}

fn sign_extend64(a: i32) -> vec2u { return vec2u(u32(a), u32(a >> 31u)); }

fn is_negative64(a: vec2u) -> bool { return a.y >= SIGN_BIT; }

fn add64(a: vec2u, b: vec2u) -> vec2u { return a + b + vec2u(0u, u32(a.x > ~b.x)); }

fn subtract64(a: vec2u, b: vec2u) -> vec2u { return a - b - vec2u(0u, u32(a.x < b.x)); }

fn negate64(a: vec2u) -> vec2u { return subtract64(vec2u(), a); }

fn abs64(a: vec2u) -> vec2u { return select(a, negate64(a), is_negative64(a)); }

fn multiply64(a: vec2u, b: vec2u) -> vec2u { return full_product(a.x, b.x) + vec2u(0u, a.x * b.y + a.y * b.x); }

fn less64(a: vec2u, b: vec2u) -> bool { return select(a.y < b.y, a.x < b.x, a.y == b.y); }

fn signed_less64(a: vec2u, b: vec2u) -> bool { return less64(a ^ vec2u(0u, SIGN_BIT), b ^ vec2u(0u, SIGN_BIT)); }

// For a shift below 64.
fn shift_left64(a: vec2u, shift: u32) -> vec2u {
  let n = shift % 32u;
  let near = vec2u(a.x << n, (a.y << n) | ((a.x >> 1u) >> (31u - n)));
  return select(near, vec2u(0u, near.x), shift >= 32u);
}

// For a shift below 64.
fn shift_right64(a: vec2u, shift: u32) -> vec2u {
  let n = shift % 32u;
  let near = vec2u((a.x >> n) | ((a.y << 1u) << (31u - n)), a.y >> n);
  return select(near, vec2u(near.y, 0u), shift >= 32u);
}

fn leading_zeros64(a: vec2u) -> u32 { return select(countLeadingZeros(a.y), 32u + countLeadingZeros(a.x), a.y == 0u); }

struct Division64 { quotient: vec2u, remainder: vec2u }

// Dividing by zero gives zeros, as in NumPy.
fn divide64(a: vec2u, b: vec2u) -> Division64 {
  if (all(b == vec2u())) { return Division64(vec2u(), vec2u()); }
  if ((a.y | b.y) == 0u) { return Division64(vec2u(a.x / b.x, 0u), vec2u(a.x % b.x, 0u)); }
  var result = Division64(vec2u(), a);
  for (var shift = i32(leading_zeros64(b)) - i32(leading_zeros64(a)); shift >= 0; shift--) {
    let part = shift_left64(b, u32(shift));
    let fits = !less64(result.remainder, part);
    result.remainder = select(result.remainder, subtract64(result.remainder, part), fits);
    result.quotient = shift_left64(result.quotient, 1u) | vec2u(u32(fits), 0u);
  }
  return result;
}

// Toward zero.
fn signed_divide64(a: vec2u, b: vec2u) -> vec2u {
  let quotient = divide64(abs64(a), abs64(b)).quotient;
  return select(quotient, negate64(quotient), is_negative64(a ^ b));
}

fn float_from64(a: vec2u) -> f32 {
  let zeros = leading_zeros64(a);
  let top = shift_left64(a, zeros % 64u);
  let significand = (top.y >> 5u) | u32((top.x | (top.y & 31u)) != 0u);
  return from_bits(select(nearest_float(significand, 37 - i32(zeros)), 0u, zeros == 64u));
}

fn signed_float_from64(a: vec2u) -> f32 { return from_bits(bitcast<u32>(float_from64(abs64(a))) | (a.y & SIGN_BIT)); }

// Toward zero.
fn float_to64(x: f32) -> vec2u {
  let parts = float_parts(magnitude(x));
  let whole = vec2u(parts.significand >> u32(clamp(-parts.exponent, 0, 31)), 0u);
  let size = shift_left64(whole, u32(clamp(parts.exponent, 0, 63)));
  return select(size, negate64(size), sign_of(x) != 0u);
}
