// Dividing by zero gives 0, as in NumPy. Signs are handled apart, since drivers have had `%` wrong for negative numbers.
fn divide32(a: u32, b: u32) -> u32 { return select(a / b, 0u, b == 0u); }

fn signed_divide32(a: i32, b: i32) -> i32 {
  let quotient = i32(divide32(u32(abs(a)), u32(abs(b))));
  return select(quotient, -quotient, (a ^ b) < 0);
}

// With the sign of a.
fn signed_remainder32(a: i32, b: i32) -> i32 {
  let rest = i32(u32(abs(a)) % u32(abs(b)));
  return select(rest, -rest, a < 0);
}

// With the sign of b.
fn signed_modulo32(a: i32, b: i32) -> i32 {
  let rest = signed_remainder32(a, b);
  return rest + select(0, b, (rest != 0) & ((rest ^ b) < 0));
}

// With the sign of a.
fn signed_remainder64(a: vec2u, b: vec2u) -> vec2u {
  let rest = divide64(abs64(a), abs64(b)).remainder;
  return select(rest, negate64(rest), is_negative64(a));
}

// With the sign of b.
fn signed_modulo64(a: vec2u, b: vec2u) -> vec2u {
  let rest = signed_remainder64(a, b);
  return select(rest, add64(rest, b), any(rest != vec2u()) & is_negative64(rest ^ b));
}

// Rounded once. A backend's own conversion may round twice above 2^31.
fn float_from32(a: u32) -> f32 { return f32(i32(a >> 16u)) * 65536.0 + f32(i32(a & 0xffffu)); }

// The result wraps. A negative exponent gives the reciprocal, toward zero.
fn power64(base: vec2u, exponent: vec2u) -> vec2u {
  if (is_negative64(exponent) & any(abs64(base) != vec2(1u, 0u))) { return vec2u(); }
  var result = vec2(1u, 0u);
  var square = base;
  for (var rest = exponent; any(rest != vec2u()); rest = shift_right64(rest, 1u)) {
    result = select(result, multiply64(result, square), (rest.x & 1u) == 1u);
    square = multiply64(square, square);
  }
  return result;
}

// Where WGSL takes the count modulo the width, these shift every bit out.
fn push_left64(a: vec2u, n: vec2u) -> vec2u { return select(vec2u(), shift_left64(a, n.x), less64(n, vec2(64u, 0u))); }

fn push_right64(a: vec2u, n: vec2u) -> vec2u { return select(vec2u(), shift_right64(a, n.x), less64(n, vec2(64u, 0u))); }

fn signed_push_right64(a: vec2u, n: vec2u) -> vec2u {
  let fill = vec2(u32(i32(a.y) >> 31u));
  return push_right64(a ^ fill, n) ^ fill;
}
