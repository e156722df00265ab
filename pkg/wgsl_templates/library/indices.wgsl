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
