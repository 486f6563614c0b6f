// Twin of cart.rs, policy.rs, rollout.rs and learner.rs in crate/labs/lqr/src. The layouts match gpu.rs there.

const DT = 0.2;
const BLOCK = 64u;
const MOST_PAIRS = 131072u;
const MEMORY = vec2f(0.8, 0.9);
const OVERFLOW = 1e18;

const TRUNCATED = 0u;
const GAUSSIAN = 1u;
const PROJECTED = 3u;

struct Settings {
    kick: vec2f,
    start: vec2f,
    u_max: f32,
    v_max: f32,
    room: f32,
    speed_cost: f32,
    push_cost: f32,
    sigma: f32,
    policy: u32,
    grid_rows: u32,
    pairs: u32,
    iterations: u32,
    rate: f32,
    dual_rate: f32,
    budget: f32,
    learners: u32,
}

struct Learner {
    key: vec2u,
    gain: vec2f,
    momentum: vec2f,
    square: vec2f,
    faded: vec2f,
    penalty: f32,
    iteration: u32,
}

struct Totals {
    gradient: vec2f,
    cost: f32,
    excess: f32,
    violations: u32,
}

struct Iterate {
    gain: vec2f,
    gradient: vec2f,
    step: vec2f,
    penalty: f32,
    cost: f32,
    excess: f32,
    violations: u32,
}

@group(0) @binding(0) var<storage, read> settings: Settings;
@group(0) @binding(1) var<storage, read> weights: array<f32>;
@group(0) @binding(2) var<storage, read_write> learners: array<Learner>;
@group(0) @binding(3) var<storage, read_write> blocks: array<Totals>;
@group(0) @binding(4) var<storage, read_write> history: array<Iterate>;

var<workgroup> partial: array<Totals, BLOCK>;

// Compares bits, because a compiler may assume that no float is NaN.
fn within(value: f32, limit: f32) -> bool {
    return (bitcast<u32>(value) & 0x7FFFFFFFu) <= bitcast<u32>(limit);
}

fn add(a: Totals, b: Totals) -> Totals {
    return Totals(a.gradient + b.gradient, a.cost + b.cost, a.excess + b.excess, a.violations + b.violations);
}

fn block_count() -> u32 {
    return (settings.pairs + BLOCK - 1u) / BLOCK;
}

fn safe_pushes(velocity: f32) -> vec2f {
    let by_speed = (vec2f(-settings.room, settings.room) - velocity) * (1.0 / DT);
    return vec2f(max(by_speed.x, -settings.u_max), min(by_speed.y, settings.u_max));
}

// The push and its score.
fn act(mean: f32, safe: vec2f, draw: f32) -> vec2f {
    var action = vec2f(mean, 0.0);
    if settings.policy == TRUNCATED {
        action = truncated_draw(mean, settings.sigma, safe, draw);
    } else if settings.policy != PROJECTED {
        let z = inverse_tail(1.0 - draw);
        action = vec2f(mean + settings.sigma * z, z / settings.sigma);
    }
    if settings.policy != GAUSSIAN {
        action.x = min(max(action.x, safe.x), safe.y);
    }
    return action;
}

fn two_uniforms(stream: vec2u, counter: u32) -> vec2f {
    return vec2f(stream_uniform(stream, counter), stream_uniform(stream, counter + MOST_PAIRS));
}

fn start(stream: vec2u, pair: u32) -> vec2f {
    let rows = settings.grid_rows;
    var shares = two_uniforms(stream, pair);
    if rows > 0u {
        shares = (vec2f(vec2u(pair / rows, pair % rows)) + 0.5) / vec2f(vec2u((settings.pairs + rows - 1u) / rows, rows));
    }
    return (2.0 * shares - 1.0) * settings.start;
}

// The two parts of `p`, `v` and `push` are the twins.
fn roll_out_pair(gain: vec2f, penalty: f32, stream: vec2u, pair: u32) -> Totals {
    let first = start(stream, pair);
    var p = first.xx;
    var v = first.yy;
    var trace_gap = vec2f();
    var sums = Totals();
    for (var step = 0u; step < arrayLength(&weights); step++) {
        let counter = 4u * (step + 1u) * MOST_PAIRS + pair;
        let mean = -gain.x * p - gain.y * v;
        let draws = two_uniforms(stream, counter);
        let a = act(mean.x, safe_pushes(v.x), draws.x);
        let b = act(mean.y, safe_pushes(v.y), draws.y);
        let push = vec2f(a.x, b.x);
        trace_gap += b.y * vec2f(p.y, v.y) - a.y * vec2f(p.x, v.x);
        let weight = 0.5 * weights[step];
        let cost = weight * (p * p + settings.speed_cost * (v * v) + settings.push_cost * (push * push));

        let kick = (2.0 * two_uniforms(stream, counter + 2u * MOST_PAIRS) - 1.0) * settings.kick;
        p = p + DT * v + kick.x + 0.5 * DT * DT * push;
        v = v + kick.y + DT * push;
        let legal_a = within(push.x, settings.u_max) && within(v.x, settings.v_max);
        let legal_b = within(push.y, settings.u_max) && within(v.y, settings.v_max);
        let excess = weight * (max(abs(push) - settings.u_max, vec2f()) + max(abs(v) - settings.v_max, vec2f()));

        let paid = cost + penalty * excess;
        let gradient = (paid.x - paid.y) * trace_gap;
        sums = add(sums, Totals(gradient, cost.x + cost.y, excess.x + excess.y, u32(!legal_a) + u32(!legal_b)));
    }
    return sums;
}

fn roll_out_block(group: u32, thread: u32, stream: vec2u) {
    let learner = learners[group / block_count()];
    let pair = group % block_count() * BLOCK + thread;
    var sums = Totals();
    if pair < settings.pairs {
        sums = roll_out_pair(learner.gain, learner.penalty, stream, pair);
    }
    partial[thread] = sums;
    for (var reach = BLOCK / 2u; reach > 0u; reach /= 2u) {
        workgroupBarrier();
        if thread < reach {
            partial[thread] = add(partial[thread], partial[thread + reach]);
        }
    }
    if thread == 0u {
        blocks[group] = partial[0];
    }
}

// One training batch for each learner, on the stream of its iteration.
@compute @workgroup_size(BLOCK)
fn practise(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let learner = learners[group.x / block_count()];
    roll_out_block(group.x, thread, stream_child(learner.key, learner.iteration));
}

// One batch for each gain, on the stream that comes with it: the cost landscape.
@compute @workgroup_size(BLOCK)
fn survey(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    roll_out_block(group.x, thread, learners[group.x / block_count()].key);
}

@compute @workgroup_size(64)
fn update(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= settings.learners {
        return;
    }
    var totals = Totals();
    for (var block = 0u; block < block_count(); block++) {
        totals = add(totals, blocks[id.x * block_count() + block]);
    }
    let pairs = f32(settings.pairs);
    let gradient = totals.gradient / pairs;
    let excess = totals.excess / pairs;
    let before = learners[id.x];
    var learner = before;
    var step = vec2f();
    if within(gradient.x, OVERFLOW) && within(gradient.y, OVERFLOW) && within(excess, OVERFLOW) {
        learner.faded *= MEMORY;
        learner.momentum = MEMORY.x * learner.momentum + (1.0 - MEMORY.x) * gradient;
        learner.square = MEMORY.y * learner.square + (1.0 - MEMORY.y) * gradient * gradient;
        let size = sqrt(learner.square / (1.0 - learner.faded.y)) + 1e-12;
        let rate = settings.rate * (1.0 - f32(learner.iteration) / f32(settings.iterations));
        step = -rate * learner.momentum / (1.0 - learner.faded.x) / size;
        learner.gain += step;
        learner.penalty = max(learner.penalty + settings.dual_rate * (excess - settings.budget), 0.0);
    }
    learner.iteration += 1u;
    learners[id.x] = learner;
    history[id.x * settings.iterations + before.iteration] =
        Iterate(before.gain, gradient, step, before.penalty, totals.cost / pairs, excess, totals.violations);
}
