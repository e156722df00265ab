// An index counted from the front. One outside [-size, size) fails the run, and reads as 0 meanwhile.
fn checked_index(index: i32, size: u32) -> u32 {
  let counted = u32(index) + select(0u, size, index < 0);
  if (counted < size) { return counted; }
  fail();
  return 0u;
}

// An int64 as an i32, or the nearest one that there is.
fn saturate64(a: vec2u) -> i32 {
  return select(i32(0x7fffffffu + (a.y >> 31u)), i32(a.x), a.y == u32(i32(a.x) >> 31u));
}

// i / d for i below 2^31. No GPU divides integers in one instruction, and a CPU does so one lane at a time.
// Two estimates in floats, to the nearest 512 and then to the nearest 1, leave at most one to correct.
fn divide_index(i: u32, d: u32) -> u32 {
  let inverse = 1.0 / f32(i32(d));
  let coarse = whole_number(f32(i32(i)) * (inverse * 0x1.ffffep-10f)) * 512;
  let near = coarse + whole_number(f32(i32(i) - coarse * i32(d)) * inverse);
  let rest = i32(i) - near * i32(d);
  return u32(near + i32(rest >= i32(d)) - i32(rest < 0));
}

// Takes the coordinate of the innermost axis, which has this size, off an index.
fn peel(index: ptr<function, u32>, size: u32) -> u32 {
  let whole = *index;
  *index = divide_index(whole, size);
  return whole - *index * size;
}

// A whole number next to x, which is within 2^22. From 1.5 * 2^23, a float's bits count in ones.
fn whole_number(x: f32) -> i32 { return bitcast<i32>(x + 0x1.8p23f) - 0x4b400000; }
