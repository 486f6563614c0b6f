//! Each decision against a plain `f64` computation from the logged history, with none of the shortcuts.

use safelab_bandit::LAB;
use safelab_bandit::learner::{Learner, Method, Strategy};
use safelab_bandit::runs::{Batch, Environment, Plan, noise_stream};
use safelab_bandit::world::{Actions, Problem, World, dot};
use safelab_engine::Stage;
use safelab_experiment::Experiment;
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

/// Epoch-SLUCB in `f64`, on the noise that the real run gets.
fn plain_regret(world: &World, horizon: u32, seed: u32) -> f64 {
    let Problem { c, lambda, sigma, delta, theta_bound, hold, .. } = world.problem;
    let (noise, design, best) =
        (noise_stream(seed).normal_vec(0, 4096), world.design(), world.optimum().reward);
    let warm: Vec<f64> = world.rays.iter().map(|ray| c / world.prior_load(ray).max(c)).collect();
    let (mut safe, mut pulls) = (warm.clone(), vec![0; design.len()]);
    let mut plain = Plain { v: [lambda, 0.0, lambda], moment: [0.0; 2] };
    let (mut round, mut regret, mut certified) = (0u32, 0.0, false);
    for draw in noise.iter().step_by(2) {
        let estimate = plain.solve(plain.moment);
        let beta = sigma * (2.0 * libm::log(plain.determinant().sqrt() / (lambda * delta))).sqrt()
            + lambda.sqrt() * theta_bound;
        let bound = |z, sign: f64| dot(estimate, z) + sign * beta * dot(z, plain.solve(z)).sqrt();
        world
            .rays
            .iter()
            .zip(&mut safe)
            .for_each(|(ray, safe)| *safe = safe.max(c / bound(ray.turned, 1.0).max(c)));
        let argmax = |sign| {
            let score = |ray: usize| safe[ray] * bound(world.rays[ray].tip, sign);
            (0..safe.len()).rev().max_by(|&a, &b| score(a).total_cmp(&score(b))).unwrap()
        };
        let epoch_end = (round + 1).next_power_of_two().max(16);
        if !certified && round >= 16 && round.is_power_of_two() {
            let base = world.rays[argmax(0.0)].tip.map(|part| part * safe[argmax(0.0)]);
            certified = world.rays.iter().zip(&safe).all(|(ray, &safe)| {
                let hope = c / bound(ray.turned, -1.0).max(c);
                safe == 1.0 || bound([0, 1].map(|axis| hope * ray.tip[axis] - base[axis]), 1.0) < 0.0
            });
        }
        let quota = (libm::cbrt(f64::from(epoch_end) * f64::from(epoch_end)).ceil() as u32)
            .div_ceil(design.len() as u32);
        let slot = (0..design.len()).min_by_key(|&slot| pulls[slot]).unwrap();
        let explores = !certified && pulls[slot] < quota;
        let ray = if explores { design[slot] } else { argmax(1.0) };
        let x = world.rays[ray].tip.map(|part| part * if explores { warm[ray] } else { safe[ray] });
        let wanted = if explores {
            (quota - pulls[slot]).min(1 + round / 16)
        } else {
            (hold / dot(x, plain.solve(x))) as u32
        };
        let rounds = wanted.clamp(1, epoch_end - round);
        pulls[slot] += rounds * u32::from(explores);
        let (reward, count) = (dot(world.problem.theta, x), f64::from(rounds));
        plain.add(x, count, reward + sigma * f64::from(*draw) / count.sqrt());
        (round, regret) = (round + rounds, regret + count * (best - reward));
        if round == horizon {
            return regret;
        }
    }
    panic!("the run needs more noise");
}

#[test]
fn single_precision_moves_mean_regret_by_under_two_percent() {
    for query in ["preset=disc-gap", "preset=disc-tight", "preset=two-ray-gap", "preset=two-ray-hard"] {
        let problem = Problem::of(&Experiment::parse(&format!("bandit?{query}"), &[&LAB.spec]).unwrap());
        let (world, horizon, seeds) = (World::new(problem), 1 << 22, (1..=128).collect::<Vec<u32>>());
        let double: f64 = seeds.iter().map(|&seed| plain_regret(&world, horizon, seed)).sum();
        let curves = Batch { plan: Plan::new(problem, Method::Epoch, horizon), seeds }.run();
        let single = f64::from(curves.regret.column(curves.times.len() - 1).sum());
        assert!((single / double - 1.0).abs() < 0.02, "{query}: {single} against {double}");
    }
}
