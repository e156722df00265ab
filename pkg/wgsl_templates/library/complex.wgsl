// A complex number is stored as the 64 bits of its real and imaginary parts.
fn complex_bits(z: vec2f) -> vec2u { return bitcast<vec2u>(z); }

fn complex_from(bits: vec2u) -> vec2f { return bitcast<vec2f>(bits); }

fn complex_product(a: vec2f, b: vec2f) -> vec2f { return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
