//! Each decision against a plain `f64` computation from the logged history, with none of the shortcuts.

use safelab_bandit::learner::{Learner, Method, Strategy};
use safelab_bandit::runs::Environment;
use safelab_bandit::world::{Actions, Problem, World, dot};
use safelab_numerics::{Simd, Stream, vectorized};

/// V and Σ y x, summed directly.
struct Plain {
    v: [f64; 3],
    moment: [f64; 2],
}

impl Plain {
    fn determinant(&self) -> f64 {
        self.v[0] * self.v[2] - self.v[1] * self.v[1]
    }

    fn solve(&self, z: [f64; 2]) -> [f64; 2] {
        [self.v[2] * z[0] - self.v[1] * z[1], self.v[0] * z[1] - self.v[1] * z[0]]
            .map(|x| x / self.determinant())
    }

    fn add(&mut self, x: [f64; 2], rounds: f64, mean: f64) {
        self.v = [
            self.v[0] + rounds * x[0] * x[0],
            self.v[1] + rounds * x[0] * x[1],
            self.v[2] + rounds * x[1] * x[1],
        ];
        self.moment = [0, 1].map(|axis| self.moment[axis] + rounds * mean * x[axis]);
    }
}

fn random_problem(case: u32) -> Problem {
    let draw = |counter, low: f64, high: f64| {
        low + (high - low) * f64::from(Stream::new(case, "problem").uniform(counter))
    };
    let disc =
        Actions::Disc { rays: [7, 64, 100, 512, 1000][case as usize % 5], turn: draw(0, -180.0, 180.0) };
    Problem {
        actions: if case % 7 == 6 { Actions::TwoRay } else { disc },
        theta: [draw(1, -0.7, 0.7), draw(2, -0.7, 0.7)],
        c: draw(3, 0.05, 0.7),
        sigma: draw(4, 0.02, 0.4),
        theta_bound: draw(5, 1.0, 1.5),
        lambda: draw(6, 0.005, 0.5),
        delta: 0.001,
        kappa: 1.0,
        hold: 0.1,
        beta_scale: 1.0,
    }
}

#[inline(always)]
fn follow<S: Simd>(simd: S, problem: Problem, method: Method, seed: u32) {
    let (world, Problem { c, lambda, sigma, delta, theta_bound, .. }) = (World::new(problem), problem);
    let strategy = Strategy::new(&world, method, 1 << 20);
    let (mut learner, mut environment) = (Learner::new(&strategy), Environment::new(&world, seed));
    let mut plain = Plain { v: [lambda, 0.0, lambda], moment: [0.0; 2] };
    let mut safe: Vec<f64> = world.rays.iter().map(|ray| c / world.prior_load(ray).max(c)).collect();
    let optimism = if method == Method::Oplb { 1.0 + 2.0 * theta_bound / c } else { 1.0 };
    while learner.round < strategy.horizon {
        let estimate = plain.solve(plain.moment);
        let beta = sigma * (2.0 * libm::log(plain.determinant().sqrt() / (lambda * delta))).sqrt()
            + lambda.sqrt() * theta_bound;
        let width = |z| beta * dot(z, plain.solve(z)).sqrt();
        assert!((0..2).all(|axis| (f64::from(learner.reward.estimate[axis]) - estimate[axis]).abs() < 1e-4));
        assert!((f64::from(learner.reward.volume()) / plain.determinant().sqrt() - 1.0).abs() < 1e-3);

        let mut scores = Vec::new();
        for (ray, safe) in world.rays.iter().zip(&mut safe) {
            *safe = safe.max(c / (dot(estimate, ray.turned) + width(ray.turned)).max(c));
            let (truth, hope) =
                (c / ray.load.max(c), c / (dot(estimate, ray.turned) - width(ray.turned)).max(c));
            assert!(*safe <= truth && truth <= hope);
            scores.push(*safe * (dot(estimate, ray.tip) + optimism * width(ray.tip)));
        }
        let was_certified = learner.certified_at.is_some();
        let decision = learner.decide(simd);
        if decision.owed == 0 && decision.scale > 0.0 {
            let best = scores.iter().fold(0.0, |best: f64, &score| best.max(score));
            assert!(
                scores[decision.ray] >= best - 1e-4 * (1.0 + best),
                "{problem:?}: a better ray was skipped"
            );
            assert!((f64::from(decision.scale) - safe[decision.ray]).abs() < 1e-3, "{problem:?}");
        }
        if learner.certified_at.is_some() && !was_certified {
            let optimum = world.optimum().action;
            let ray = world.rays.iter().position(|ray| ray.tip == optimum);
            assert!(
                optimum == [0.0; 2] || safe[ray.expect("a certified optimum is a tip")] > 0.9999,
                "{problem:?}"
            );
        }
        let (reward, load) = environment.respond(simd, decision);
        let action = world.rays[decision.ray].tip.map(|part| part * f64::from(decision.scale));
        plain.add(action, decision.rounds.into(), reward.into());
        learner.observe(decision, reward, load);
    }
}

#[test]
fn every_decision_matches_a_direct_solve_and_a_full_scan() {
    for case in 0..60 {
        for method in [Method::Epoch, Method::NoExploration, Method::Oplb] {
            vectorized!(simd => follow(simd, random_problem(case), method, case));
        }
    }
}
