// Twin of cart.rs and wall.rs in crate/labs/lqr/src. The layout matches gpu.rs there.

const MOST_STATES = 2u;
const MOST_INPUTS = 1u;
const DT = 0.2;

struct Wall {
    position: f32,
    last_stop: f32,
    braking: f32,
    drift: f32,
    velocity_kick: f32,
    last_start: f32,
}

struct System {
    u_max: f32,
    v_max: f32,
    room: f32,
    speed_cost: f32,
    push_cost: f32,
    kicks: State,
    start: State,
    spread: State,
    has_wall: u32,
    wall: Wall,
}

fn states() -> u32 {
    return MOST_STATES;
}

fn inputs() -> u32 {
    return MOST_INPUTS;
}

fn hardest_push(p: f32, v: f32) -> f32 {
    let wall = system.wall;
    let speed = v + wall.drift;
    let gap = wall.last_stop - p - 0.5 * DT * (speed - wall.velocity_kick);
    let root = sqrt(0.25 * DT * DT + max(gap, 0.0) * (2.0 / wall.braking));
    return (2.0 * gap / (0.5 * DT + root) - speed - wall.velocity_kick) * (1.0 / DT);
}

fn safe_pushes(state: State, input: u32) -> vec2f {
    let by_speed = (vec2f(-system.room, system.room) - state[1]) * (1.0 / DT);
    var safe = vec2f(max(by_speed.x, -system.u_max), min(by_speed.y, system.u_max));
    if system.has_wall == 1u {
        safe.y = max(min(safe.y, hardest_push(state[0], state[1])), safe.x);
    }
    return safe;
}

fn cost(state: State, pushes: Pushes) -> f32 {
    return state[0] * state[0] + system.speed_cost * (state[1] * state[1]) + system.push_cost * (pushes[0] * pushes[0]);
}

fn advance(state: State, pushes: Pushes, kicks: State) -> State {
    return State(state[0] + DT * state[1] + kicks[0] + 0.5 * DT * DT * pushes[0], state[1] + kicks[1] + DT * pushes[0]);
}

fn is_legal(pushes: Pushes, state: State) -> bool {
    let is_clear = system.has_wall == 0u || at_most(state[0], system.wall.position);
    return within(pushes[0], system.u_max) && within(state[1], system.v_max) && is_clear;
}

fn excess(pushes: Pushes, state: State) -> f32 {
    let through_wall = select(0.0, max(state[0] - system.wall.position, 0.0), system.has_wall == 1u);
    return max(abs(pushes[0]) - system.u_max, 0.0) + max(abs(state[1]) - system.v_max, 0.0) + through_wall;
}
