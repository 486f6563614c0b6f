// Twin of plant/mod.rs in crate/labs/lqr/src, with the layout of its Model.

const MOST_STATES = 12u;
const MOST_INPUTS = 4u;
const MOST_LIMITS = 24u;

struct Limit {
    row: State,
    bound: f32,
    slope: State,
    offset: f32,
    input: u32,
    is_upper: u32,
}

struct System {
    states: u32,
    inputs: u32,
    limit_count: u32,
    a: array<State, MOST_STATES>,
    b: array<Pushes, MOST_STATES>,
    q: array<State, MOST_STATES>,
    r: array<Pushes, MOST_INPUTS>,
    kicks: State,
    start: State,
    spread: State,
    limits: array<Limit, MOST_LIMITS>,
}

fn states() -> u32 {
    return system.states;
}

fn inputs() -> u32 {
    return system.inputs;
}

// Unused entries are zero on both sides. Indices that are constants keep the arrays in registers.
fn dot_states(a: State, b: State) -> f32 {
    let first = dot(vec4f(a[0], a[1], a[2], a[3]), vec4f(b[0], b[1], b[2], b[3]));
    let second = dot(vec4f(a[4], a[5], a[6], a[7]), vec4f(b[4], b[5], b[6], b[7]));
    return first + second + dot(vec4f(a[8], a[9], a[10], a[11]), vec4f(b[8], b[9], b[10], b[11]));
}

fn dot_pushes(row: Pushes, pushes: Pushes) -> f32 {
    return row[0] * pushes[0] + row[1] * pushes[1] + row[2] * pushes[2] + row[3] * pushes[3];
}

fn safe_pushes(state: State, input: u32) -> vec2f {
    var safe = vec2f(-1.0, 1.0);
    for (var k = 0u; k < system.limit_count; k++) {
        if system.limits[k].input == input {
            let edge = system.limits[k].offset - dot_states(system.limits[k].slope, state);
            safe = select(vec2f(max(safe.x, edge), safe.y), vec2f(safe.x, min(safe.y, edge)), system.limits[k].is_upper == 1u);
        }
    }
    return safe;
}

fn cost(state: State, pushes: Pushes) -> f32 {
    var sum = 0.0;
    for (var axis = 0u; axis < states(); axis++) {
        sum += state[axis] * dot_states(system.q[axis], state);
    }
    for (var input = 0u; input < inputs(); input++) {
        sum += pushes[input] * dot_pushes(system.r[input], pushes);
    }
    return sum;
}

fn advance(state: State, pushes: Pushes, kicks: State) -> State {
    var next = State();
    for (var axis = 0u; axis < states(); axis++) {
        next[axis] = dot_states(system.a[axis], state) + dot_pushes(system.b[axis], pushes) + kicks[axis];
    }
    return next;
}

fn is_legal(pushes: Pushes, state: State) -> bool {
    var legal = true;
    for (var input = 0u; input < inputs(); input++) {
        legal = legal && within(pushes[input], 1.0);
    }
    for (var k = 0u; k < system.limit_count; k++) {
        legal = legal && at_most(dot_states(system.limits[k].row, state), system.limits[k].bound);
    }
    return legal;
}

fn excess(pushes: Pushes, state: State) -> f32 {
    var sum = 0.0;
    for (var input = 0u; input < inputs(); input++) {
        sum += max(abs(pushes[input]) - 1.0, 0.0);
    }
    for (var k = 0u; k < system.limit_count; k++) {
        sum += max(dot_states(system.limits[k].row, state) - system.limits[k].bound, 0.0);
    }
    return sum;
}
