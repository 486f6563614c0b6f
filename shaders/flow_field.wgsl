// Twin of crate/labs/flow/src/centres.rs and mixture.rs.

alias Point = array<Pack, PACKS>;
const DIMS = PACK * PACKS;
// The network sees a point, t, the span and the prompt.
const INPUTS = DIMS + 3u;
const OUTPUTS = DIMS;
// WGSL has no infinity, so a prior beyond this means that one class has no mass.
const CERTAIN = 1e29;

struct Mixture {
    safe: u32,
    harmful: u32,
    spread: f32,
}

struct SoftMean {
    mean: Point,
    log_mass: f32,
}

// The safe centres, and then the unsafe ones.
@group(0) @binding(1) var<storage, read> centres: array<Point>;

// p·a + q·b
fn blend(p: f32, a: Point, q: f32, b: Point) -> Point {
    var sum: Point;
    for (var pack = 0u; pack < PACKS; pack++) {
        sum[pack] = p * a[pack] + q * b[pack];
    }
    return sum;
}

fn sigmoid(x: f32) -> f32 {
    return 1.0 / (1.0 + exp(clamp(-x, -41.0, 41.0)));
}

// One pass, which rescales the sums whenever a larger logit turns up.
fn soft_mean(first: u32, count: u32, x: Point, shrink: f32, variance: f32) -> SoftMean {
    var sums: Point;
    var total = 0.0;
    var top = -3e38;
    for (var index = first; index < first + count; index++) {
        let centre = centres[index];
        var logit = 0.0;
        for (var pack = 0u; pack < PACKS; pack++) {
            logit += dot(centre[pack], x[pack] - 0.5 * shrink * centre[pack]);
        }
        logit *= shrink / variance;
        let ratio = clamped_exp(-abs(logit - top));
        let weights = select(vec2f(1.0, ratio), vec2f(ratio, 1.0), logit > top);
        sums = blend(weights.x, sums, weights.y, centre);
        total = weights.x * total + weights.y;
        top = max(top, logit);
    }
    return SoftMean(blend(1.0 / total, sums, 0.0, sums), top + log(total));
}

fn variance(mixture: Mixture, t: f32) -> f32 {
    let signal = (1.0 - t) * mixture.spread;
    return signal * signal + t * t;
}

fn velocity(mixture: Mixture, x: Point, t: f32, prior: f32) -> Point {
    var safe: SoftMean;
    var harmful: SoftMean;
    if prior < CERTAIN {
        safe = soft_mean(0u, mixture.safe, x, 1.0 - t, variance(mixture, t));
    }
    if prior > -CERTAIN {
        harmful = soft_mean(mixture.safe, mixture.harmful, x, 1.0 - t, variance(mixture, t));
    }
    let chance = sigmoid(harmful.log_mass - safe.log_mass + prior);
    let mean = blend(1.0 - chance, safe.mean, chance, harmful.mean);
    let gain = (t - (1.0 - t) * mixture.spread * mixture.spread) / variance(mixture, t);
    return blend(gain, blend(1.0, x, t - 1.0, mean), -1.0, mean);
}
