// Exercises what every kernel relies on: the generator, the special functions and a workgroup barrier.

struct Answer {
    bits: u32,
    normal: f32,
    exponential: f32,
}

@group(0) @binding(0) var<storage, read> stream: vec2u;
@group(0) @binding(1) var<storage, read_write> answers: array<Answer>;

var<workgroup> normals: array<f32, 64>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) thread: u32) {
    let child = stream_child(stream, 1u);
    normals[63u - thread] = stream_normal(child, 63u - thread);
    workgroupBarrier();
    answers[thread] = Answer(stream_bits(child, thread), normals[thread], clamped_exp(normals[thread]));
}
