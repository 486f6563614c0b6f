// Twin of contest.rs in crate/labs/ssl-bias/src: a thread for each run.

const BLOCK = 9u;
const PIXELS = 29u;
const RATE = 1e-3;
const START = 1.732e-3;
const MOST_STEPS = 1000u;

struct Contest {
    key: vec2u,
    extent: u32,
    amplitude: f32,
}

@group(0) @binding(0) var<storage, read> contests: array<Contest>;
@group(0) @binding(1) var<storage, read_write> leads: array<f32>;

fn patch_lead(run: Contest) -> f32 {
    let used = BLOCK + run.extent;
    var weights: array<vec2f, PIXELS>;
    for (var pixel = 0u; pixel < used; pixel++) {
        weights[pixel] = START * (2.0 * vec2f(stream_uniform(run.key, 2u * pixel), stream_uniform(run.key, 2u * pixel + 1u)) - 1.0);
    }
    for (var step = 0u; step < MOST_STEPS; step++) {
        var block = vec2f();
        var spot = vec2f();
        for (var pixel = 0u; pixel < used; pixel++) {
            if pixel < BLOCK {
                block += weights[pixel];
            } else {
                spot += run.amplitude * weights[pixel];
            }
        }
        if max(dot(block, block), dot(spot, spot)) >= 0.5 {
            return dot(spot, spot) - dot(block, block);
        }
        let block_step = 4.0 * RATE * (block * dot(block, block) + spot * dot(spot, block) - block);
        let spot_step = 4.0 * RATE * run.amplitude * (block * dot(block, spot) + spot * dot(spot, spot) - spot);
        for (var pixel = 0u; pixel < used; pixel++) {
            weights[pixel] -= select(spot_step, block_step, pixel < BLOCK);
        }
    }
    return 0.0;
}

@compute @workgroup_size(64)
fn contest(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&contests) {
        leads[id.x] = patch_lead(contests[id.x]);
    }
}
