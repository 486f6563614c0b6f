// Twin of normal.rs and truncated.rs in crate/labs/lqr/src.

const FAR = 8.0;
const NARROW = 0.05;

// Q(z) and exp(-z² / 2).
fn upper_tail(z: f32) -> vec2f {
    let size = min(abs(z), 12.0);
    let bell = exp(-0.5 * size * size);
    let above = ((0.01632808 * size + 0.116534576) * size + 0.35678262) * size + 0.5;
    let below = (((0.040935066 * size + 0.291861) * size + 0.93912494) * size + 1.5114394) * size + 1.0;
    let tail = bell * (above / below);
    return vec2f(select(tail, 1.0 - tail, z < 0.0), bell);
}

// Q⁻¹(tail).
fn inverse_tail(tail: f32) -> f32 {
    let x = -log(4.0 * tail * (1.0 - tail));
    let highest = ((9.712148e-8 * x + 4.4732376e-5) * x + 0.0014865939) * x + 0.015297741;
    let above = ((highest * x + 0.10671473) * x + 0.49783486) * x + 1.253315;
    let below = ((((2.2903187e-6 * x + 0.0002383808) * x + 0.003560752) * x + 0.03660374) * x + 0.13543124) * x + 1.0;
    return (1.0 - 2.0 * tail) * above / below;
}

// A draw from an exponential on 0..w, and its mean.
fn exponential(a: f32, w: f32, share: f32) -> vec2f {
    let half = 0.5 * w;
    let rate = max(a + select(min(half, 2.0 / max(a, FAR)), half, w < NARROW), 1e-6);
    let fall = rate * w;
    let left = exp(-min(fall, 40.0));
    var result = vec2f(w * share * (1.0 - 0.5 * fall * (1.0 - share)), w * (0.5 - fall / 12.0));
    if fall >= 0.02 {
        result.x = -log(max(1.0 - share + share * left, 0x1p-24f)) / rate;
    }
    if fall >= 0.3 {
        result.y = 1.0 / rate - w * left / (1.0 - left);
    }
    return result;
}

// The draw, before it is clamped against rounding, and the score.
fn truncated_draw(mean: f32, sigma: f32, safe: vec2f, draw: f32) -> vec2f {
    let mirrored = safe.x + safe.y < mean + mean;
    let unit = select(sigma, -sigma, mirrored);
    let edge = select(safe.x, safe.y, mirrored);
    let a = (edge - mean) / unit;
    let w = (safe.y - safe.x) / sigma;
    let share = select(draw, 1.0 - draw, mirrored);
    var depth: f32;
    var centred: f32;
    if a > FAR || w < NARROW {
        let result = exponential(a, w, share);
        depth = result.x;
        centred = result.x - result.y;
    } else {
        let at_a = upper_tail(a);
        let at_b = upper_tail(a + w);
        // The floor guards against a compiler that rearranges the blend into a difference.
        let tail = clamp((1.0 - share) * at_a.x + share * at_b.x, at_b.x, 1.0 - 0x1p-24f);
        let z = inverse_tail(tail);
        depth = z - a;
        centred = z - 0.3989423 * (at_a.y - at_b.y) / (at_a.x - at_b.x);
    }
    return vec2f(edge + unit * depth, centred / unit);
}
