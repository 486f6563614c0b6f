// Twin of Diffusion::trace in crate/labs/ssm/src/diffusion.rs, with a thread for each state.

// A layer's values, in fours. No layer is wider than 64.
alias Units = array<vec4f, 16>;

struct Job {
    stream: vec2u,
    count: u32,
    features: u32,
    axes: u32,
    steps: u32,
    width: u32,
}

@group(0) @binding(0) var<storage, read> job: Job;
// Diffusion::weights for each step.
@group(0) @binding(1) var<storage, read> schedule: array<array<f32, 3>>;
@group(0) @binding(2) var<storage, read> weights: array<vec4f>;
// Feature by feature.
@group(0) @binding(3) var<storage, read> states: array<f32>;
// Step by step, and within a step axis by axis.
@group(0) @binding(4) var<storage, read_write> trace: array<f32>;

// Twin of apply in crate/control/src/relu.rs, on the layout of Network::flat.
fn network(inputs: Units) -> vec4f {
    var values = inputs;
    var size = job.features + job.axes + job.steps;
    var first = 0u;
    for (var layer = 0u; layer < 3u; layer++) {
        let count = select(job.width, job.axes, layer == 2u);
        let stride = (count + 15u) / 16u * 4u;
        var outputs: Units;
        for (var four = 0u; 4u * four < count; four++) {
            var z = weights[first + size * stride + four];
            for (var row = 0u; row < size; row++) {
                z += values[row / 4u][row % 4u] * weights[first + row * stride + four];
            }
            outputs[four] = select(max(z, vec4f(0.0)), z, layer == 2u);
        }
        values = outputs;
        first += (size + 1u) * stride;
        size = count;
    }
    return values[0];
}

fn noise(t: u32, row: u32) -> vec2f {
    let stream = stream_child(job.stream, t);
    return vec2f(stream_normal(stream, row * job.axes), stream_normal(stream, row * job.axes + 1u));
}

fn keep(place: u32, row: u32, action: vec2f) {
    for (var axis = 0u; axis < job.axes; axis++) {
        trace[(place * job.axes + axis) * job.count + row] = action[axis];
    }
}

@compute @workgroup_size(64)
fn denoise(@builtin(global_invocation_id) id: vec3u) {
    let row = id.x;
    if row >= job.count {
        return;
    }
    var action = noise(0u, row);
    keep(0u, row, action);
    var inputs: Units;
    for (var t = job.steps; t > 0u; t--) {
        for (var at = 0u; at < job.features + job.axes + job.steps; at++) {
            var value = f32(at + 1u == job.features + job.axes + t);
            if at < job.features {
                value = states[at * job.count + row];
            } else if at < job.features + job.axes {
                value = action[at - job.features];
            }
            inputs[at / 4u][at % 4u] = value;
        }
        let by = schedule[t - 1u];
        action = clamp(by[0] * action + by[1] * network(inputs).xy + by[2] * noise(t, row), vec2f(-1.0), vec2f(1.0));
        keep(job.steps + 1u - t, row, action);
    }
}
