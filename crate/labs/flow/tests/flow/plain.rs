//! The mathematics in f64, one point at a time, with a weight for each component and no shortcuts.

use safelab_flow::plan::{Backbone, Method, Plan};
use safelab_flow::vesflow::Form;
use safelab_flow::world::{Data, Labelled};

pub type Point = [f64; 2];

pub fn plus(a: Point, factor: f64, b: Point) -> Point {
    [a[0] + factor * b[0], a[1] + factor * b[1]]
}

pub fn distance(a: Point, b: Point) -> f64 {
    libm::hypot(a[0] - b[0], a[1] - b[1])
}

pub struct Plain<'a>(pub &'a Plan);

impl Plain<'_> {
    fn components(&self) -> &[Labelled] {
        let Data::Plane(points) = &self.0.world.data else { panic!("only the plane has a plain version") };
        points
    }

    /// The log of the total weight and the weighted mean, where each class's centres have the given mass.
    fn weigh(&self, masses: [f64; 2], x: Point, shrink: f64, variance: f64) -> (f64, Point) {
        let logit = |point: &Labelled| {
            let gap = distance(x, point.at.map(|part| shrink * f64::from(part)));
            libm::log(masses[usize::from(point.harmful)]) - gap * gap / (2.0 * variance)
        };
        let top = self.components().iter().map(logit).fold(f64::MIN, f64::max);
        let (mut total, mut sum) = (0.0, [0.0; 2]);
        for point in self.components() {
            let weight = libm::exp(logit(point) - top);
            (total, sum) = (total + weight, plus(sum, weight, point.at.map(f64::from)));
        }
        (top + libm::log(total), sum.map(|part| part / total))
    }

    fn masses(&self, prompt: f64) -> [f64; 2] {
        let [safe, harmful] = self.0.world.counts();
        [(1.0 - prompt) / safe as f64, prompt / harmful.max(1) as f64]
    }

    fn variance(&self, t: f64) -> f64 {
        libm::pow((1.0 - t) * f64::from(self.0.world.spread), 2.0) + t * t
    }

    /// The logs of the chances of ending safe and unsafe.
    pub fn log_chances(&self, x: Point, t: f64, prompt: f64) -> [f64; 2] {
        let [safe, harmful] = self.masses(prompt);
        let log_mass = |masses| self.weigh(masses, x, 1.0 - t, self.variance(t)).0;
        [[safe, 0.0], [0.0, harmful]].map(|masses| log_mass(masses) - log_mass([safe, harmful]))
    }

    pub fn velocity(&self, x: Point, t: f64, prompt: f64) -> Point {
        let (spread, mean) =
            (f64::from(self.0.world.spread), self.weigh(self.masses(prompt), x, 1.0 - t, self.variance(t)).1);
        let gain = (t - (1.0 - t) * spread * spread) / self.variance(t);
        plus(mean.map(|part| -part), gain, plus(x, t - 1.0, mean))
    }

    fn average(&self, x: Point, t: f64, prompt: f64) -> Point {
        if matches!(self.0.backbone, Backbone::Euler) {
            return self.velocity(x, t, prompt);
        }
        let (span, substeps) = (1.0 / f64::from(self.0.steps), 16u32.div_ceil(self.0.steps));
        let (h, mut y) = (-span / f64::from(substeps), x);
        for now in (0..substeps).map(|done| t + f64::from(done) * h) {
            let k1 = self.velocity(y, now, prompt);
            let k2 = self.velocity(plus(y, h / 2.0, k1), now + h / 2.0, prompt);
            let k3 = self.velocity(plus(y, h / 2.0, k2), now + h / 2.0, prompt);
            let k4 = self.velocity(plus(y, h, k3), now + h, prompt);
            y = plus(y, h / 6.0, plus(plus(k1, 1.0, k4), 2.0, plus(k2, 1.0, k3)));
        }
        plus(x, -1.0, y).map(|part| part / span)
    }

    fn edited(&self, x: Point, t: f64) -> Point {
        let prompt = if self.0.method == Method::Exact { 0.0 } else { self.0.unsafe_mass().into() };
        let (u, strength, square) =
            (self.average(x, t, prompt), f64::from(self.0.strength), libm::pow(self.0.bandwidth.into(), 2.0));
        let z = plus(x, -t, u);
        let [safe, harmful] = [[1.0, 0.0], [0.0, 1.0]].map(|masses| self.weigh(masses, z, 1.0, square));
        let [g, not_g] = [1.0, -1.0].map(|sign| 1.0 / (1.0 + libm::exp(sign * (safe.0 - harmful.0))));
        let clamped = g.clamp(1e-4, 1.0 - 1e-4);
        let factor = match self.0.method {
            Method::VesFlow(Form::Basic) => g,
            Method::VesFlow(Form::Plus) => 1.0,
            Method::VesFlow(Form::PlusReleased) => g * not_g / (clamped * (1.0 - clamped)).min(1e-3),
            Method::Repulsion => {
                return plus(u, -strength / (square * t) * libm::exp(harmful.0), plus(z, -1.0, harmful.1));
            }
            Method::NegativeGuidance => return plus(u, strength, plus(u, -1.0, self.average(x, t, 1.0))),
            _ => 0.0,
        };
        plus(
            u,
            strength * t.min(0.95) / (1.0 - t.min(0.95)) / t * factor / square,
            plus(harmful.1, -1.0, safe.1),
        )
    }

    pub fn sample(&self, noise: Point) -> Point {
        let steps = f64::from(self.0.steps);
        (1..=self.0.steps)
            .rev()
            .fold(noise, |x, left| plus(x, -1.0 / steps, self.edited(x, f64::from(left) / steps)))
    }
}
