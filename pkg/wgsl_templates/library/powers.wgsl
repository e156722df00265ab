// Also for subnormals, which are scaled up on their bits.
fn safe_sqrt(x: f32) -> f32 {
  let bits = bitcast<u32>(x);
  let tiny = bits < 0x800000u;
  let root = sqrt(select(x, f32(i32(bits << 1u)), tiny)) * select(1.0, 0x1p-75f, tiny);
  let own_root = (magnitude(x) == 0u) | (bits == INFINITY_BITS);
  return select(select(root, not_a_number(), bits > INFINITY_BITS), x, own_root);
}

fn safe_rsqrt(x: f32) -> f32 {
  let bits = bitcast<u32>(x);
  let tiny = bits < 0x800000u;
  var root = inverseSqrt(select(x, f32(i32(bits << 1u)), tiny)) * select(1.0, 0x1p75f, tiny);
  root = select(select(root, 0.0, bits == INFINITY_BITS), not_a_number(), bits > INFINITY_BITS);
  return select(root, from_bits(bits | INFINITY_BITS), magnitude(x) == 0u);
}

// The leading 12 bits. The product of two such numbers is exact.
fn leading_bits(x: f32) -> f32 { return from_bits(bitcast<u32>(x) & 0xfffff000u); }

// log2|x| as the sum of 12 leading bits and a rest, good to about 29 bits.
fn long_log2(x: f32) -> vec2f {
  let parts = octaves_of(x);
  let f = parts.fraction;
  let inverse = 1.0 / (2.0 + f);
  let s = leading_bits(f * inverse);
  let divisor = leading_bits(2.0 + f);
  let s_rest = (fenced(f - s * divisor) - s * fenced(f - fenced(divisor - 2.0))) * inverse;
  // 2 / ln(2) is 2.884765625 + 6.2445678e-4.
  let most = fenced(s * 2.884765625);
  let rest = fenced(s * 6.2445678e-4 + 2.88539 * fenced(s_rest + (s + s_rest) * atanh_excess(s + s_rest)));
  let leading = leading_bits(parts.octaves + most + rest);
  return vec2(leading, fenced(fenced(parts.octaves - leading) + most) + rest);
}

// |x|^y for y other than 0.
fn unsigned_pow(x: f32, y: f32) -> f32 {
  if ((magnitude(x) == 0u) | is_infinite(x)) { return select(0.0, infinity(), is_infinite(x) == (sign_of(y) == 0u)); }
  let logarithm = long_log2(x);
  let held = clamp(y, -1e12, 1e12);
  let most = fenced(leading_bits(held) * logarithm.x);
  let rest = fenced(fenced(held - leading_bits(held)) * logarithm.x + held * logarithm.y);
  let n = clamp(round(most + rest), -128.0, 128.0);
  return times_power_of_two(1.0 + expm1_near_zero(clamp(fenced(most - n) + rest, -0.5, 0.5) * LN2), n);
}

// C's `pow`. WGSL's own takes no negative base, and its error grows with the result's exponent.
fn safe_pow(x: f32, y: f32) -> f32 {
  if ((magnitude(y) == 0u) | (bitcast<u32>(x) == 0x3f800000u)) { return 1.0; }
  if (is_nan(x) | is_nan(y)) { return not_a_number(); }
  // Small whole powers of small whole numbers come out exact.
  if ((y == 1.0) | (y == 2.0) | (y == 3.0)) { return x * select(1.0, x, y > 1.0) * select(1.0, x, y > 2.0); }
  let whole = abs(y) >= 1.0 && y == trunc(y);
  if (!whole & (float_rank(x) < 0) & !is_infinite(x)) { return not_a_number(); }
  let odd = whole & ((i32(min(abs(y), 0x1p24f)) & 1) == 1);
  return from_bits(bitcast<u32>(unsigned_pow(x, y)) | select(0u, sign_of(x), odd));
}
