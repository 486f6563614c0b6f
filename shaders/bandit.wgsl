// Twin of crate/labs/bandit/src/{ridge,rays,learner,runs}.rs, with one thread for each seed.
// Threads of a workgroup move in step, so every ray is scanned where the CPU skips some.

struct Settings {
    noise: f32,
    odds: f32,
    prior: f32,
    root_lambda: f32,
    c: f32,
    unsafe_above: f32,
    sigma: f32,
    best: f32,
    hold: f32,
    optimism: f32,
    extent: u32,
    certifies: u32,
    sees_load: u32,
    horizon: u32,
    decisions: u32,
    design_size: u32,
    design: array<u32, 8>,
    quotas: array<u32, 32>,
}

struct Ray {
    tip: vec2f,
    probe: vec2f,
    prior_load: f32,
    reward: f32,
    load: f32,
}

struct Ridge {
    estimate: vec2f,
    r11: f32,
    r12: f32,
    r22: f32,
}

struct Ellipse {
    centre: vec2f,
    axes: vec3f,
}

struct Learner {
    stream: vec2u,
    round: u32,
    certified_at: u32,
    pulls: array<u32, 8>,
    reward: Ridge,
    load: Ridge,
    drawn: u32,
    column: u32,
    regret: f32,
    unsafe_rounds: u32,
}

struct Decision {
    ray: u32,
    scale: f32,
    rounds: u32,
}

struct Checkpoint {
    regret: f32,
    unsafe_rounds: u32,
}

const PROVED = 0u;
const HOPED = 1u;
const TIP = 2u;
const NEVER = 0xFFFFFFFFu;
const FIRST_EPOCH = 4u;

@group(0) @binding(0) var<storage, read> settings: Settings;
@group(0) @binding(1) var<storage, read> rays: array<Ray>;
@group(0) @binding(2) var<storage, read> times: array<u32>;
@group(0) @binding(3) var<storage, read_write> learners: array<Learner>;
// Ray by ray, so that neighbouring threads read neighbouring words.
@group(0) @binding(4) var<storage, read_write> proved_loads: array<f32>;
@group(0) @binding(5) var<storage, read_write> checkpoints: array<Checkpoint>;

var<private> thread: u32;
var<private> learner: Learner;

fn whiten(ridge: Ridge, x: vec2f) -> vec2f {
    let first = x.x / ridge.r11;
    return vec2f(first, (x.y - ridge.r12 * first) / ridge.r22);
}

fn ellipse(ridge: Ridge) -> Ellipse {
    let volume = ridge.r11 * ridge.r22;
    let beta = settings.noise * sqrt(2.0 * log(volume * settings.odds)) + settings.prior;
    return Ellipse(ridge.estimate, beta * vec3f(1.0 / ridge.r11, -ridge.r12 / volume, 1.0 / ridge.r22));
}

fn update(old: Ridge, x: vec2f, rounds: f32, mean: f32) -> Ridge {
    let z = sqrt(rounds) * x;
    let r11 = length(vec2f(old.r11, z.x));
    let turn = vec2f(old.r11, z.x) / r11;
    let rest = turn.x * z.y - turn.y * old.r12;
    var ridge = Ridge(old.estimate, r11, turn.x * old.r12 + turn.y * z.y, length(vec2f(old.r22, rest)));
    let surprise = rounds * (mean - dot(ridge.estimate, x));
    let white = whiten(ridge, x);
    let second = white.y / ridge.r22;
    ridge.estimate += surprise * vec2f((white.x - ridge.r12 * second) / ridge.r11, second);
    return ridge;
}

fn width(fit: Ellipse, z: vec2f) -> f32 {
    return length(vec2f(z.x * fit.axes.x, dot(z, fit.axes.yz)));
}

// Division may be inexact here, so a ray within the bound is given its whole length outright.
fn reach(load: f32) -> f32 {
    return select(settings.c / max(load, settings.c), 1.0, load <= settings.c);
}

fn slot_of(ray: u32) -> u32 {
    return ray * arrayLength(&learners) + thread;
}

fn safe(ray: u32) -> f32 {
    return reach(proved_loads[slot_of(ray)]);
}

fn hope(load: Ellipse, ray: u32) -> f32 {
    return reach(dot(load.centre, rays[ray].probe) - width(load, rays[ray].probe));
}

fn learn(load: Ellipse) {
    for (var ray = 0u; ray < arrayLength(&rays); ray++) {
        let proved = select(proved_loads[slot_of(ray)], rays[ray].prior_load, learner.round == 0u);
        proved_loads[slot_of(ray)] = min(proved, dot(load.centre, rays[ray].probe) + width(load, rays[ray].probe));
    }
}

// The first ray with the highest score, at the scale to play it; the origin if no score is positive.
fn best(reward: Ellipse, load: Ellipse, extent: u32, optimism: f32) -> Decision {
    var highest = 0.0;
    var leader = 0u;
    for (var ray = 0u; ray < arrayLength(&rays); ray++) {
        var score = dot(reward.centre, rays[ray].tip) + width(reward, rays[ray].tip) * optimism;
        if extent == PROVED {
            score *= safe(ray);
        } else if extent == HOPED {
            score *= hope(load, ray);
        }
        if score > highest {
            highest = score;
            leader = ray;
        }
    }
    return Decision(leader, select(0.0, select(safe(leader), 1.0, extent == TIP), highest > 0.0), 0u);
}

fn certify(reward: Ellipse) -> bool {
    let base = best(reward, reward, PROVED, 0.0);
    for (var ray = 0u; ray < arrayLength(&rays); ray++) {
        let lead = hope(reward, ray) * rays[ray].tip - base.scale * rays[base.ray].tip;
        if proved_loads[slot_of(ray)] > settings.c && dot(reward.centre, lead) + width(reward, lead) >= 0.0 {
            return false;
        }
    }
    return true;
}

fn decide() -> Decision {
    let reward = ellipse(learner.reward);
    var load = reward;
    if settings.sees_load == 1u {
        load = ellipse(learner.load);
    }
    learn(load);
    let epoch = max(FIRST_EPOCH, 32u - countLeadingZeros(learner.round));
    let epoch_is_new = learner.round == 0u || (epoch > FIRST_EPOCH && countOneBits(learner.round) == 1u);
    if settings.certifies == 1u && epoch_is_new && learner.certified_at == NEVER && certify(reward) {
        learner.certified_at = learner.round;
    }
    let left = min(1u << epoch, settings.horizon) - learner.round;

    var slot = 0u;
    for (var other = 1u; other < settings.design_size; other++) {
        slot = select(slot, other, learner.pulls[other] < learner.pulls[slot]);
    }
    if learner.certified_at == NEVER && settings.quotas[epoch] > learner.pulls[slot] {
        let rounds = min(min(settings.quotas[epoch] - learner.pulls[slot], 1u + learner.round / 16u), left);
        learner.pulls[slot] += rounds;
        return Decision(settings.design[slot], reach(rays[settings.design[slot]].prior_load), rounds);
    }

    var decision = best(reward, load, settings.extent, settings.optimism);
    let white = whiten(learner.reward, decision.scale * rays[decision.ray].tip);
    decision.rounds = clamp(u32(min(settings.hold / max(dot(white, white), 1e-12), 4e9)), 1u, left);
    return decision;
}

fn record(decision: Decision) {
    let shortfall = settings.best - decision.scale * rays[decision.ray].reward;
    let harm = u32(!(decision.scale * rays[decision.ray].load <= settings.unsafe_above));
    let columns = arrayLength(&times);
    while learner.column < columns && times[learner.column] - learner.round <= decision.rounds {
        let part = times[learner.column] - learner.round;
        checkpoints[thread * columns + learner.column] =
            Checkpoint(learner.regret + f32(part) * shortfall, learner.unsafe_rounds + part * harm);
        learner.column++;
    }
    learner.regret += f32(decision.rounds) * shortfall;
    learner.unsafe_rounds += decision.rounds * harm;
}

fn observe(decision: Decision) {
    let ray = rays[decision.ray];
    let rounds = f32(decision.rounds);
    let spread = settings.sigma / sqrt(rounds);
    let reward = decision.scale * ray.reward + spread * stream_normal(learner.stream, learner.drawn);
    learner.reward = update(learner.reward, decision.scale * ray.tip, rounds, reward);
    if settings.sees_load == 1u {
        let load = decision.scale * ray.load + spread * stream_normal(learner.stream, learner.drawn + 1u);
        learner.load = update(learner.load, decision.scale * ray.tip, rounds, load);
    }
    learner.drawn += 2u;
    learner.round += decision.rounds;
}

@compute @workgroup_size(64)
fn advance(@builtin(global_invocation_id) id: vec3u) {
    thread = id.x;
    if thread >= arrayLength(&learners) {
        return;
    }
    learner = learners[thread];
    if learner.round == 0u {
        learner.reward = Ridge(vec2f(), settings.root_lambda, 0.0, settings.root_lambda);
        learner.load = learner.reward;
    }
    for (var step = 0u; step < settings.decisions && learner.round < settings.horizon; step++) {
        let decision = decide();
        record(decision);
        observe(decision);
    }
    learners[thread] = learner;
}
