// Twin of policy.rs, rollout.rs and learner.rs in crate/labs/lqr/src. The layouts match gpu.rs there.
// It is joined to lqr_cart.wgsl or lqr_plant.wgsl, which say what the System is.

const BLOCK = 64u;
const MOST_PAIRS = 131072u;
const MEMORY = vec2f(0.8, 0.9);
const OVERFLOW = 1e18;
const GAINS = MOST_STATES * MOST_INPUTS;

const TRUNCATED = 0u;
const GAUSSIAN = 1u;
const PROJECTED = 3u;

alias State = array<f32, MOST_STATES>;
alias Pushes = array<f32, MOST_INPUTS>;
alias Gain = array<f32, GAINS>;

struct Settings {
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
    gain: Gain,
    momentum: Gain,
    square: Gain,
    faded: vec2f,
    penalty: f32,
    iteration: u32,
}

struct Totals {
    gradient: Gain,
    cost: f32,
    excess: f32,
    violations: u32,
}

struct Iterate {
    gain: Gain,
    gradient: Gain,
    step: Gain,
    penalty: f32,
    cost: f32,
    excess: f32,
    violations: u32,
}

@group(0) @binding(0) var<storage, read> settings: Settings;
@group(0) @binding(1) var<storage, read> system: System;
@group(0) @binding(2) var<storage, read> weights: array<f32>;
@group(0) @binding(3) var<storage, read_write> learners: array<Learner>;
@group(0) @binding(4) var<storage, read_write> blocks: array<Totals>;
@group(0) @binding(5) var<storage, read_write> history: array<Iterate>;

var<workgroup> partial: array<Totals, BLOCK>;

// Compares bits, because a compiler may assume that no float is NaN.
fn within(value: f32, limit: f32) -> bool {
    return (bitcast<u32>(value) & 0x7FFFFFFFu) <= bitcast<u32>(limit);
}

fn at_most(value: f32, limit: f32) -> bool {
    return within(value, 3e38) && value <= limit;
}

fn add(a: Totals, b: Totals) -> Totals {
    var sum = Totals(a.gradient, a.cost + b.cost, a.excess + b.excess, a.violations + b.violations);
    for (var entry = 0u; entry < GAINS; entry++) {
        sum.gradient[entry] += b.gradient[entry];
    }
    return sum;
}

fn block_count() -> u32 {
    return (settings.pairs + BLOCK - 1u) / BLOCK;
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

fn start(stream: vec2u, pair: u32) -> State {
    let rows = settings.grid_rows;
    var state = State();
    for (var axis = 0u; axis < states(); axis++) {
        var share = stream_uniform(stream, axis * MOST_PAIRS + pair);
        if rows > 0u {
            share = ((vec2f(vec2u(pair / rows, pair % rows)) + 0.5) / vec2f(vec2u((settings.pairs + rows - 1u) / rows, rows)))[axis];
        }
        state[axis] = (2.0 * share - 1.0) * system.spread[axis] + system.start[axis];
    }
    return state;
}

fn roll_out_pair(gain: Gain, penalty: f32, stream: vec2u, pair: u32) -> Totals {
    let first = start(stream, pair);
    var twins = array(first, first);
    var trace_gap = Gain();
    var sums = Totals();
    for (var step = 0u; step < arrayLength(&weights); step++) {
        let counter = (2u * inputs() + states()) * (step + 1u) * MOST_PAIRS + pair;
        var kicks = State();
        for (var axis = 0u; axis < states(); axis++) {
            kicks[axis] = (2.0 * stream_uniform(stream, counter + (2u * inputs() + axis) * MOST_PAIRS) - 1.0) * system.kicks[axis];
        }
        let weight = 0.5 * weights[step];
        var paid = vec2f();
        for (var twin = 0u; twin < 2u; twin++) {
            let state = twins[twin];
            var pushes = Pushes();
            for (var input = 0u; input < inputs(); input++) {
                var mean = 0.0;
                for (var axis = 0u; axis < states(); axis++) {
                    mean -= gain[input * MOST_STATES + axis] * state[axis];
                }
                let action = act(mean, safe_pushes(state, input), stream_uniform(stream, counter + (2u * input + twin) * MOST_PAIRS));
                pushes[input] = action.x;
                for (var axis = 0u; axis < states(); axis++) {
                    trace_gap[input * MOST_STATES + axis] += select(-action.y, action.y, twin == 1u) * state[axis];
                }
            }
            twins[twin] = advance(state, pushes, kicks);
            let spent = weight * vec2f(cost(state, pushes), excess(pushes, twins[twin]));
            paid[twin] = spent.x + penalty * spent.y;
            sums.cost += spent.x;
            sums.excess += spent.y;
            sums.violations += u32(!is_legal(pushes, twins[twin]));
        }
        for (var entry = 0u; entry < GAINS; entry++) {
            sums.gradient[entry] += (paid.x - paid.y) * trace_gap[entry];
        }
    }
    return sums;
}

fn roll_out_block(group: u32, thread: u32, stream: vec2u) {
    let learner = &learners[group / block_count()];
    let pair = group % block_count() * BLOCK + thread;
    var sums = Totals();
    if pair < settings.pairs {
        sums = roll_out_pair((*learner).gain, (*learner).penalty, stream, pair);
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
    let learner = &learners[group.x / block_count()];
    roll_out_block(group.x, thread, stream_child((*learner).key, (*learner).iteration));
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
    var learner = learners[id.x];
    var iterate = Iterate(learner.gain, Gain(), Gain(), learner.penalty, totals.cost / pairs, totals.excess / pairs, totals.violations);
    var is_usable = within(iterate.excess, OVERFLOW);
    for (var entry = 0u; entry < GAINS; entry++) {
        iterate.gradient[entry] = totals.gradient[entry] / pairs;
        is_usable = is_usable && within(iterate.gradient[entry], OVERFLOW);
    }
    if is_usable {
        let rate = settings.rate * (1.0 - f32(learner.iteration) / f32(settings.iterations));
        learner.faded *= MEMORY;
        for (var entry = 0u; entry < GAINS; entry++) {
            let slope = iterate.gradient[entry];
            learner.momentum[entry] = MEMORY.x * learner.momentum[entry] + (1.0 - MEMORY.x) * slope;
            learner.square[entry] = MEMORY.y * learner.square[entry] + (1.0 - MEMORY.y) * slope * slope;
            let size = sqrt(learner.square[entry] / (1.0 - learner.faded.y)) + 1e-12;
            iterate.step[entry] = -rate * learner.momentum[entry] / (1.0 - learner.faded.x) / size;
            learner.gain[entry] += iterate.step[entry];
        }
        learner.penalty = max(learner.penalty + settings.dual_rate * (iterate.excess - settings.budget), 0.0);
    }
    history[id.x * settings.iterations + learner.iteration] = iterate;
    learner.iteration += 1u;
    learners[id.x] = learner;
}
