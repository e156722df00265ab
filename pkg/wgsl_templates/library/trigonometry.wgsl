const HALF_PI = 1.5707964;

// |x| as a number of right angles and a rest in [-pi/4, pi/4].
struct Angle { quadrant: u32, rest: f32 }

// The fraction of a turn that |x| >= 1 leaves, in 64 bits: its significand times the bits of 1 / (2 pi) that matter.
fn turns_of(x: f32) -> vec2u {
  var bits = array(0u, 0x28be60dbu, 0x9391054au, 0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u, 0x4f10e410u, 0x7f9458eau);
  let parts = float_parts(magnitude(x));
  let start = u32(parts.exponent + 32);
  let at = start / 32u;
  let following = vec3(bits[at + 1u], bits[at + 2u], bits[at + 3u]);
  let window = (vec3(bits[at], following.xy) << vec3(start % 32u)) | ((following >> vec3(1u)) >> vec3(31u - start % 32u));
  let m = parts.significand;
  return add64(full_product(m, window.y), vec2(full_product(m, window.z).y, m * window.x));
}

// WGSL promises `sin` and `cos` only on [-pi, pi], and there only to 2^-11.
fn angle_of(x: f32) -> Angle {
  if (magnitude(x) < 0x43c80000u) {
    // Below 400, the products with the first two parts of pi / 2 are exact.
    let n = round(abs(x) * 0.63661975);
    return Angle(u32(n), fenced(fenced(abs(x) - n * 0x1.921ep0f) - n * 0x1.b544p-16f) - n * 6.0771005e-11);
  }
  let turns = turns_of(x);
  let quadrant = (turns.y + 0x20000000u) >> 30u;
  return Angle(quadrant, signed_float_from64(turns - vec2(0u, quadrant << 30u)) * (HALF_PI * 0x1p-62f));
}

// The sine of `quadrant` right angles plus r.
fn sine(quadrant: u32, r: f32) -> f32 {
  let z = r * r;
  let odd = r + r * z * (-0.16666655 + z * (0.008332167 - z * 1.9515658e-4));
  let even = 1.0 + z * (-0.5 + z * (0.041666646 + z * (-0.0013887353 + z * 2.4436611e-5)));
  return from_bits(bitcast<u32>(select(odd, even, (quadrant & 1u) == 1u)) ^ ((quadrant >> 1u) << 31u));
}

// An odd periodic function of x, given its value at |x|.
fn odd_periodic(value: f32, x: f32) -> f32 {
  let y = select(from_bits(bitcast<u32>(value) ^ sign_of(x)), x, magnitude(x) < 0x39000000u);
  return select(y, not_a_number(), magnitude(x) >= INFINITY_BITS);
}

fn safe_sin(x: f32) -> f32 {
  let angle = angle_of(x);
  return odd_periodic(sine(angle.quadrant, angle.rest), x);
}

fn safe_cos(x: f32) -> f32 {
  let angle = angle_of(x);
  return select(sine(angle.quadrant + 1u, angle.rest), not_a_number(), magnitude(x) >= INFINITY_BITS);
}

fn safe_tan(x: f32) -> f32 {
  let angle = angle_of(x);
  return odd_periodic(sine(angle.quadrant, angle.rest) / sine(angle.quadrant + 1u, angle.rest), x);
}

// The angle of the point (x, y), which has no negative coordinate and is not the origin. WGSL's `atan` allows 4096 ULP.
fn first_quadrant_angle(y: f32, x: f32) -> f32 {
  let t = min(x, y) / max(x, y);
  let z = t * t;
  let high = -0.07580576 + z * (0.043553516 + z * (-0.016581168 + z * 0.0029745866));
  let angle = t + t * z * (-0.33333167 + z * (0.19994137 + z * (-0.14214209 + z * (0.106789395 + z * high))));
  return select(angle, HALF_PI - angle, y > x);
}

fn safe_atan(x: f32) -> f32 {
  let angle = with_sign_of(first_quadrant_angle(min(abs(x), 1e30), 1.0), x);
  return select(angle, x, (magnitude(x) < 0x39000000u) | is_nan(x));
}

// sqrt(1 - x^2), without the cancellation.
fn other_leg(x: f32) -> f32 { return safe_sqrt(fenced(1.0 - x) * fenced(1.0 + x)); }

fn safe_asin(x: f32) -> f32 {
  let angle = select(with_sign_of(first_quadrant_angle(abs(x), other_leg(x)), x), x, magnitude(x) < 0x39000000u);
  return select(angle, not_a_number(), magnitude(x) > 0x3f800000u);
}

fn safe_acos(x: f32) -> f32 {
  let angle = first_quadrant_angle(other_leg(x), abs(x));
  return select(select(angle, 2.0 * HALF_PI - angle, x < 0.0), not_a_number(), magnitude(x) > 0x3f800000u);
}
