// Twin of the derivatives and of Adam in crate/numerics/src/network.rs.
// A workgroup takes one example, with a thread for each unit; then `update` gives each weight a thread.
// The kernel's other sources give BATCH, DECAYS and `sigmoid`.

struct Tape {
    // What enters each layer, and the loss's derivative with respect to what leaves it, before activation.
    values: array<array<f32, WIDTH>, 4>,
    signals: array<array<f32, WIDTH>, 4>,
    loss: f32,
}

// Each kernel writes the count that only the other reads, so no thread sees one change.
struct Clock {
    done: u32,
    begun: u32,
}

@group(0) @binding(2) var<storage, read> step_sizes: array<f32>;
@group(0) @binding(3) var<storage, read_write> weights: array<f32>;
// Adam's mean and mean square.
@group(0) @binding(4) var<storage, read_write> moments: array<vec2f>;
@group(0) @binding(5) var<storage, read_write> tapes: array<Tape>;
@group(0) @binding(6) var<storage, read_write> clock: Clock;
@group(0) @binding(7) var<storage, read_write> losses: array<f32>;

// Each unit's value and its tangent. On the way back, the first holds the signal.
var<workgroup> units: array<vec2f, WIDTH>;
var<private> slopes: array<f32, 3>;

// Takes the inputs in `units` to the outputs, with their tangents.
fn forward(example: u32, unit: u32) {
    for (var layer = 0u; layer <= LAST_LAYER; layer++) {
        workgroupBarrier();
        tapes[example].values[layer][unit] = units[unit].x;
        var z = vec2f();
        if unit < layer_outputs(layer) {
            z.x = weights[row_start(layer, layer_inputs(layer)) + unit];
            for (var row = 0u; row < layer_inputs(layer); row++) {
                z += units[row] * weights[row_start(layer, row) + unit];
            }
        }
        if layer < LAST_LAYER {
            let gate = sigmoid(z.x);
            slopes[layer] = gate + z.x * gate * (1.0 - gate);
            z *= vec2f(gate, slopes[layer]);
        }
        workgroupBarrier();
        units[unit] = z;
    }
    workgroupBarrier();
}

// Takes the loss's derivative with respect to this unit's output, or zero beyond the outputs.
fn backward(example: u32, unit: u32, output_gradient: f32) {
    var signal = output_gradient;
    for (var layer = LAST_LAYER; layer > 0u; layer--) {
        tapes[example].signals[layer][unit] = signal;
        workgroupBarrier();
        units[unit].x = signal;
        workgroupBarrier();
        var sum = 0.0;
        for (var column = 0u; column < layer_outputs(layer); column++) {
            sum += units[column].x * weights[row_start(layer, unit) + column];
        }
        signal = sum * slopes[layer - 1u];
    }
    tapes[example].signals[0][unit] = signal;
    if example == 0u && unit == 0u {
        clock.begun = clock.done + 1u;
    }
}

@compute @workgroup_size(64)
fn update(@builtin(global_invocation_id) id: vec3u) {
    let index = id.x;
    if index >= arrayLength(&weights) {
        return;
    }
    let layer = u32(index >= row_start(1u, 0u)) + u32(index >= row_start(2u, 0u)) + u32(index >= row_start(3u, 0u));
    let row = (index - row_start(layer, 0u)) / layer_stride(layer);
    let column = index - row_start(layer, row);
    var slope = 0.0;
    for (var example = 0u; example < BATCH; example++) {
        let value = select(tapes[example].values[layer][min(row, WIDTH - 1u)], 1.0, row == layer_inputs(layer));
        slope += value * tapes[example].signals[layer][column];
    }
    let moment = moments[index] * DECAYS + vec2f(slope, slope * slope) * (1.0 - DECAYS);
    moments[index] = moment;
    weights[index] -= step_sizes[clock.begun - 1u] * moment.x / (sqrt(moment.y) + 1e-8);

    if index == 0u {
        var loss = 0.0;
        for (var example = 0u; example < BATCH; example++) {
            loss += tapes[example].loss;
        }
        losses[clock.begun - 1u] = loss / f32(BATCH);
        clock.done = clock.begun;
    }
}
