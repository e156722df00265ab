fn decode_float32(bits: u32) -> f32 { return bitcast<f32>(bits); }
fn encode_float32(value: f32) -> u32 { return bitcast<u32>(value); }

fn decode_int32(bits: u32) -> i32 { return bitcast<i32>(bits); }
fn encode_int32(value: i32) -> u32 { return bitcast<u32>(value); }

fn decode_uint32(bits: u32) -> u32 { return bits; }
fn encode_uint32(value: u32) -> u32 { return value; }

fn decode_int64(bits: vec2u) -> vec2u { return bits; }
fn encode_int64(value: vec2u) -> vec2u { return value; }

fn decode_uint64(bits: vec2u) -> vec2u { return bits; }
fn encode_uint64(value: vec2u) -> vec2u { return value; }

fn decode_bool(bits: u32) -> bool { return (bits & 0xffu) != 0u; }
fn encode_bool(value: bool) -> u32 { return u32(value); }

fn decode_int16(bits: u32) -> i32 { return i32(bits << 16u) >> 16u; }
fn encode_int16(value: i32) -> u32 { return u32(value) & 0xffffu; }
fn decode_uint16(bits: u32) -> u32 { return bits & 0xffffu; }
fn encode_uint16(value: u32) -> u32 { return value & 0xffffu; }

fn decode_int8(bits: u32) -> i32 { return i32(bits << 24u) >> 24u; }
fn encode_int8(value: i32) -> u32 { return u32(value) & 0xffu; }
fn decode_uint8(bits: u32) -> u32 { return bits & 0xffu; }
fn encode_uint8(value: u32) -> u32 { return value & 0xffu; }

fn decode_int4(bits: u32) -> i32 { return i32(bits << 28u) >> 28u; }
fn encode_int4(value: i32) -> u32 { return u32(value) & 0xfu; }
fn decode_uint4(bits: u32) -> u32 { return bits & 0xfu; }
fn encode_uint4(value: u32) -> u32 { return value & 0xfu; }

fn decode_int2(bits: u32) -> i32 { return i32(bits << 30u) >> 30u; }
fn encode_int2(value: i32) -> u32 { return u32(value) & 0x3u; }
fn decode_uint2(bits: u32) -> u32 { return bits & 0x3u; }
fn encode_uint2(value: u32) -> u32 { return value & 0x3u; }
