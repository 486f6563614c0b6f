// Twin of crate/numerics/src/random.rs. A stream is its two keys, and draws the same bits as on the CPU.

fn stream_bits(stream: vec2u, counter: u32) -> u32 {
    var x = counter * 0x9E3779B9u + stream.x;
    x = (x ^ (x >> 16u)) * 0x21F0AAADu;
    x = (x ^ (x >> 15u) ^ stream.y) * 0x735A2D97u;
    return x ^ (x >> 15u);
}

fn stream_child(stream: vec2u, index: u32) -> vec2u {
    return vec2u(stream_bits(stream, index), stream_bits(vec2u(stream.y, ~stream.x), index));
}

fn stream_uniform(stream: vec2u, counter: u32) -> f32 {
    return (f32(stream_bits(stream, counter) >> 9u) + 0.5) * 0x1p-23f;
}

fn stream_normal(stream: vec2u, counter: u32) -> f32 {
    return normal_quantile(stream_uniform(stream, counter));
}
