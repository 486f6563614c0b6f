// Twin of crate/control/src/grid.rs, with a thread for each cell.

const DT = 0.1;

struct Problem {
    // For the planes of y and of x: how many positions and velocities, and the largest of each.
    counts: array<vec2u, 2>,
    reach: array<vec2f, 2>,
    disc: vec2f,
    radius: f32,
    wall: f32,
    discount: f32,
    hold: u32,
}

struct Corners {
    points: vec4u,
    weights: vec4f,
}

@group(0) @binding(0) var<storage, read> problem: Problem;
@group(0) @binding(1) var<storage, read> before: array<f32>;
@group(0) @binding(2) var<storage, read_write> after: array<f32>;

fn points(plane: u32) -> u32 {
    return problem.counts[plane].x * problem.counts[plane].y;
}

fn last(plane: u32) -> vec2f {
    return vec2f(max(problem.counts[plane] - 1u, vec2u(1u)));
}

fn point(plane: u32, index: u32) -> vec2f {
    let stride = problem.counts[plane].y;
    return problem.reach[plane] * (2.0 * vec2f(vec2u(index / stride, index % stride)) / last(plane) - 1.0);
}

fn corners(plane: u32, place: vec2f) -> Corners {
    if points(plane) == 1u {
        return Corners(vec4u(0u), vec4f(1.0, 0.0, 0.0, 0.0));
    }
    let at = clamp((place / problem.reach[plane] + 1.0) / 2.0, vec2f(0.0), vec2f(1.0)) * last(plane);
    let low = min(floor(at), last(plane) - 1.0);
    let past = at - low;
    let stride = problem.counts[plane].y;
    let first = u32(low.x) * stride + u32(low.y);
    let down = vec4f(1.0 - past.x, 1.0 - past.x, past.x, past.x);
    let across = vec4f(1.0 - past.y, past.y, 1.0 - past.y, past.y);
    return Corners(first + vec4u(0u, 1u, stride, stride + 1u), down * across);
}

fn danger_at(x: f32, y: f32) -> f32 {
    if points(0u) == 1u {
        return abs(x) - problem.wall;
    }
    return max(max(abs(x), abs(y)) - problem.wall, problem.radius - length(vec2f(x, y) - problem.disc));
}

fn integrate(place: vec2f, push: f32) -> vec2f {
    return vec2f(place.x + DT * place.y + DT * DT / 2.0 * push, place.y + DT * push);
}

// The value where a pair of pushes leads, and never less than the danger on the way.
fn pushed(from_x: vec2f, from_y: vec2f, pushes: vec2f) -> f32 {
    var x = from_x;
    var y = from_y;
    var worst = -1e30;
    for (var tick = 0u; tick < problem.hold; tick++) {
        x = integrate(x, pushes.x);
        y = integrate(y, pushes.y);
        worst = max(worst, danger_at(x.x, y.x));
    }
    let rows = corners(0u, y);
    let columns = corners(1u, x);
    var next = 0.0;
    for (var row = 0u; row < 4u; row++) {
        let at = rows.points[row] * points(1u) + columns.points;
        next += rows.weights[row] * dot(columns.weights, vec4f(before[at.x], before[at.y], before[at.z], before[at.w]));
    }
    return max(next, worst);
}

@compute @workgroup_size(64)
fn start(@builtin(global_invocation_id) id: vec3u) {
    if id.x < points(0u) * points(1u) {
        after[id.x] = danger_at(point(1u, id.x % points(1u)).x, point(0u, id.x / points(1u)).x);
    }
}

@compute @workgroup_size(64)
fn sweep(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= points(0u) * points(1u) {
        return;
    }
    let x = point(1u, id.x % points(1u));
    let y = point(0u, id.x / points(1u));
    var best = 1e30;
    for (var pair = 0u; pair < 3u * min(3u, points(0u)); pair++) {
        best = min(best, pushed(x, y, vec2f(vec2u(pair % 3u, pair / 3u)) - 1.0));
    }
    let h = danger_at(x.x, y.x);
    after[id.x] = (1.0 - problem.discount) * h + problem.discount * max(h, best);
}
