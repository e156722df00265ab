fn threefry_round(x: vec2u, rotation: u32) -> vec2u {
  let sum = x.x + x.y;
  return vec2(sum, ((x.y << rotation) | (x.y >> (32u - rotation))) ^ sum);
}

fn threefry_rounds(x: vec2u, r: vec4u) -> vec2u {
  return threefry_round(threefry_round(threefry_round(threefry_round(x, r.x), r.y), r.z), r.w);
}

// Threefry-2x32 with 20 rounds: 64 random bits for each counter, from additions, rotations and exclusive or alone.
fn threefry(counter: vec2u, key: vec2u) -> vec2u {
  let parity = key.x ^ key.y ^ 0x1bd11bdau;
  let even = vec4(13u, 15u, 26u, 6u);
  let odd = vec4(17u, 29u, 16u, 24u);
  var x = threefry_rounds(counter + key, even) + vec2(key.y, parity + 1u);
  x = threefry_rounds(x, odd) + vec2(parity, key.x + 2u);
  x = threefry_rounds(x, even) + vec2(key.x, key.y + 3u);
  x = threefry_rounds(x, odd) + vec2(key.y, parity + 4u);
  return threefry_rounds(x, even) + vec2(parity, key.x + 5u);
}
