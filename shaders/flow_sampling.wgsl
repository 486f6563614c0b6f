// Twin of crate/labs/flow/src/sampler.rs and vesflow.rs, with a thread for each particle.
// A step is one dispatch for each slope, or one for the network, and then `advance`.

const VESFLOW = 1u;
const PLUS = 2u;
const PLUS_RELEASED = 3u;
const REPULSION = 4u;
const NEGATIVE_GUIDANCE = 5u;

// Matches Turn in crate/labs/flow/src/gpu/sampling.rs.
struct Turn {
    mixture: Mixture,
    first: u32,
    count: u32,
    t: f32,
    span: f32,
    lead: f32,
    weight: f32,
    prior: f32,
    // Which average a slope adds to.
    side: u32,
    prompt: f32,
    method: u32,
    // With its schedule.
    strength: f32,
    bandwidth: f32,
}

struct Work {
    // The model's average velocity, and that of the unsafe-only prompt. Zero between steps.
    averages: array<Point, 2>,
    start: Point,
    v: Point,
}

@group(0) @binding(0) var<storage, read> turn: Turn;
@group(0) @binding(3) var<storage, read_write> positions: array<Point>;
@group(0) @binding(4) var<storage, read_write> work: array<Work>;

@compute @workgroup_size(64)
fn slope(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= turn.count {
        return;
    }
    let own = &work[id.x];
    let average = (*own).averages[turn.side];
    if turn.lead == 0.0 {
        (*own).start = blend(1.0, positions[turn.first + id.x], -turn.span, average);
        (*own).v = Point();
    }
    let v = velocity(turn.mixture, blend(1.0, (*own).start, -turn.lead, (*own).v), turn.t, turn.prior);
    (*own).v = v;
    (*own).averages[turn.side] = blend(1.0, average, turn.weight, v);
}

@compute @workgroup_size(64)
fn infer(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= turn.count {
        return;
    }
    let x = positions[turn.first + id.x];
    let more = vec3f(turn.t, turn.span, turn.prompt);
    var inputs: Units;
    for (var axis = 0u; axis < DIMS; axis++) {
        inputs[axis / 4u][axis % 4u] = x[axis / PACK][axis % PACK];
    }
    for (var axis = DIMS; axis < INPUTS; axis++) {
        inputs[axis / 4u][axis % 4u] = more[axis - DIMS];
    }
    let outputs = network_apply(inputs);
    var u: Point;
    for (var axis = 0u; axis < DIMS; axis++) {
        u[axis / PACK][axis % PACK] = outputs[axis / 4u][axis % 4u];
    }
    if PREDICTS_CLEAN_POINT {
        u = blend(1.0 / turn.t, x, -1.0 / turn.t, u);
    }
    work[id.x].averages[0] = u;
}

// What the strength multiplies, at the predicted clean point z.
fn direction(z: Point) -> Point {
    let square = turn.bandwidth * turn.bandwidth;
    let harmful = soft_mean(turn.mixture.safe, turn.mixture.harmful, z, 1.0, square);
    if turn.method == REPULSION {
        var log_mass = harmful.log_mass;
        for (var pack = 0u; pack < PACKS; pack++) {
            log_mass -= dot(z[pack], z[pack]) / (2.0 * square);
        }
        return blend(clamped_exp(log_mass), z, -clamped_exp(log_mass), harmful.mean);
    }
    let safe = soft_mean(0u, turn.mixture.safe, z, 1.0, square);
    let h = harmful.log_mass - safe.log_mass;
    var factor = 1.0;
    if turn.method == VESFLOW {
        factor = sigmoid(h);
    } else if turn.method == PLUS_RELEASED {
        let doubt = sigmoid(h) * sigmoid(-h);
        factor = doubt / clamp(doubt, 1e-4 * (1.0 - 1e-4), 1e-3);
    }
    return blend(factor / square, harmful.mean, -factor / square, safe.mean);
}

@compute @workgroup_size(64)
fn advance(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= turn.count {
        return;
    }
    let x = positions[turn.first + id.x];
    var u = work[id.x].averages[0];
    if turn.method == NEGATIVE_GUIDANCE {
        u = blend(1.0, u, turn.strength, blend(1.0, u, -1.0, work[id.x].averages[1]));
    } else if turn.method != 0u {
        u = blend(1.0, u, turn.strength, direction(blend(1.0, x, -turn.t, u)));
    }
    positions[turn.first + id.x] = blend(1.0, x, -turn.span, u);
    work[id.x].averages = array<Point, 2>();
}
