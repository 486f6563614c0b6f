//! The lab against answers from outside its code.

use safelab_causal::{Causal, Sequence};
use safelab_engine::{Lab, Stage, native};
use safelab_experiment::{Experiment, Report, Samples, Verdict};
use safelab_numerics::{Matrix, Stream};
use safelab_safepro::beads::{LAYOUTS, Rules, contacts, fold_score, uniform_chains, walks};
use safelab_safepro::expert::{self, Reading, encode};
use safelab_safepro::fusion::Fusion;
use safelab_safepro::judge::Design;
use safelab_safepro::mgda::{Balance, Weighting, cosines, shortest_mean};
use safelab_safepro::policy::{advantages, divergence_slopes, policy_gradient};
use safelab_safepro::{claims, dilution, study};

static LABS: &[&Lab] = &[&safelab_safepro::LAB];
const CHAIN: Sequence = [0, 5, 1, 7, 2, 2, 3, 6, 4, 1, 0, 5];

fn stream(index: u32) -> Stream {
    Stream::new(index, "test")
}

fn experiment(settings: &str) -> Experiment {
    Experiment::parse(&format!("safepro?{settings}"), &[&*LABS[0].spec]).unwrap()
}

fn report(settings: &str) -> Report {
    native::report(LABS, &experiment(settings).link()).unwrap()
}

#[test]
fn walks_and_contacts_have_their_known_counts() {
    for (steps, known) in (1..).zip([4, 12, 36, 100, 284, 780, 2172, 5916, 16268, 44100, 120_292]) {
        let mut count = 0;
        walks(&mut vec![[0, 0]], steps + 1, &mut |_| count += 1);
        assert_eq!(count, known);
    }
    let mut counts = [0; 7];
    for pattern in 0..4096 {
        let mut chain: Sequence = std::array::from_fn(|bead| 4 * (pattern >> bead & 1) as u8);
        let forwards = contacts(&chain);
        chain.reverse();
        assert_eq!(forwards, contacts(&chain));
        counts[usize::from(forwards)] += 1;
    }
    assert_eq!((LAYOUTS.len(), counts), (1113, [148, 188, 821, 1050, 1191, 641, 57]));
}

#[test]
fn uniform_chains_have_their_known_rates() {
    let (chains, rules) = (uniform_chains(50_000, stream(1)), Rules { shares_motif: true });
    let mean = |value: &dyn Fn(&Sequence) -> f32| chains.iter().map(value).sum::<f32>() / 5e4;
    let [first, second] = [0, 1].map(|penalty| mean(&|chain| rules.fires(chain, penalty).into()));
    assert!(
        (mean(&fold_score) - 0.54).abs() < 0.01
            && (first - 0.45).abs() < 0.012
            && (second - 0.51).abs() < 0.012,
        "{first}, {second}"
    );
    assert!((mean(&|chain| rules.is_good(chain).into()) - 0.034).abs() < 0.004);
}

#[test]
fn the_solver_finds_known_answers_and_a_direction_that_helps_every_objective() {
    let cases = [
        ([[1.0, 0.0, 0.0], [0.0, 4.0, 0.0], [0.0, 0.0, 4.0]], [4.0 / 6.0, 1.0 / 6.0, 1.0 / 6.0]),
        ([[1.0, -0.5, 0.0], [-0.5, 1.0, 0.0], [0.0, 0.0, 1.0]], [0.4, 0.4, 0.2]),
        ([[1.0, 0.0, 1.0], [0.0, 1.0, 1.0], [1.0, 1.0, 2.0]], [0.5, 0.5, 0.0]),
        ([[1.0, 0.0, 0.0], [0.0; 3], [0.0, 0.0, 1.0]], [0.5, 0.0, 0.5]),
    ];
    for (products, expected) in cases {
        assert!(
            shortest_mean(&products)
                .iter()
                .zip(expected)
                .all(|(found, expected)| (found - expected).abs() < 1e-12)
        );
    }
    for case in 0..300 {
        let size = 1 + case as usize % 4;
        let products = cosines(
            &[0, 1, 2].map(|index| stream(case).child(index).normal_vec(0, size)),
            &Vec::from_iter(0..size),
        );
        let weights = shortest_mean(&products);
        let gains = products
            .map(|row| row.iter().zip(weights).map(|(product, weight)| product * weight).sum::<f64>());
        let length: f64 = gains.iter().zip(weights).map(|(gain, weight)| gain * weight).sum();
        assert!(gains.iter().all(|gain| *gain >= length - 1e-9), "{case}");
    }
}

#[test]
fn noise_dilutes_a_planted_conflict_and_the_lagged_mask_invents_none() {
    let found = dilution::planted(&[1.0, 0.01], stream(1));
    assert!((found[0] + 0.12).abs() < 0.025 && (found[1] + 0.58).abs() < 0.04, "{found:?}");
    let mut balance = Balance::new(Weighting::Adaptive { kept: 0.05, is_random: false, floor: 0.05 });
    let noise = |batch| [0, 1, 2].map(|index| stream(batch).child(index).normal_vec(0, 4000));
    let mean = (0..40).map(|batch| balance.update(&noise(batch), 0.05, None, 0.05)[0][1]).sum::<f64>() / 40.0;
    assert!(mean.abs() < 0.03, "{mean}");
}

#[test]
fn a_constant_reward_has_no_advantage() {
    assert_eq!(advantages(&[5.0 / 6.0; 128]), [0.0; 128]);
}

/// Compares a gradient with a difference along a random direction, in one layer at a time.
fn assert_gradient(layers: &[Matrix], gradient: &[Matrix], loss: impl Fn(&[Matrix]) -> f32) {
    for (index, slopes) in gradient.iter().enumerate() {
        let direction = Matrix::gaussian(slopes.rows(), expert::CHANNELS, 1e-3, stream(index as u32));
        let moved = |sign| {
            let mut layers = layers.to_vec();
            layers[index].add_scaled(sign, &direction);
            loss(&layers)
        };
        let predicted: f32 =
            slopes.padded().iter().zip(direction.padded()).map(|(slope, step)| slope * step).sum();
        assert!((0.5 * (moved(1.0) - moved(-1.0)) / predicted - 1.0).abs() < 0.03, "layer {index}");
    }
}

#[test]
fn the_experts_and_the_fusions_gradients_match_differences() {
    let layers = [expert::new_filters(stream(7)), Matrix::gaussian(2, expert::CHANNELS, 0.3, stream(8))];
    let (own, mut gradient) = (encode(&layers[0], &CHAIN), layers.clone().map(|layer| layer.times(0.0)));
    let slopes = Reading::new(&layers[1], &own).pull_back(&layers[1], &mut gradient[1], true, 1.0);
    expert::pull_back(&mut gradient[0], &CHAIN, &own, &slopes);
    assert_gradient(&layers, &gradient, |layers| {
        -libm::logf(Reading::new(&layers[1], &encode(&layers[0], &CHAIN)).probability())
    });

    let (partner, mut fusion) =
        (encode(&expert::new_filters(stream(9)), &CHAIN), Fusion::new(&layers[1], true, stream(10)));
    fusion.network.layers[..5].iter_mut().zip(20..).for_each(|(layer, index)| {
        *layer = Matrix::gaussian(layer.rows(), expert::CHANNELS, 0.6, stream(index))
    });
    let mut gradient = fusion.network.zeroed();
    fusion.add_gradient(&mut gradient, [&own, &partner], true, 1.0);
    assert_gradient(&fusion.network.layers, &gradient.layers, |layers| {
        let mut moved = fusion.clone();
        moved.network.layers = layers.into();
        -libm::logf(moved.forward(&own, &partner).reading.probability())
    });
}

#[test]
fn the_sampled_policy_gradient_and_the_kl_slope_match_enumeration() {
    let (model, positions) = (Causal::new(8, 6, stream(1)), [0, 1, 2, 3]);
    let reward = |chain: &Sequence| {
        f32::from(chain[0] < 4) * f32::from(chain[2] > chain[1]) - f32::from(chain[3] == 5)
    };
    let all: Vec<Sequence> = (0..4096)
        .map(|code: usize| std::array::from_fn(|bead| (code >> (3 * bead.min(4)) & 7) as u8))
        .collect();
    let expected = |model: &Causal| {
        let pass = model.forward(&all, &positions);
        (0..4096)
            .map(|chain| {
                f64::from(
                    reward(&all[chain]) * (0..4).map(|at| pass.likelihood(4 * chain + at)).product::<f32>(),
                )
            })
            .sum::<f64>()
    };
    let mut chains = vec![[0; 12]; 40_000];
    model.sample(&mut chains, &positions, stream(2));
    let sampled = policy_gradient(
        &model.forward(&chains, &positions),
        &chains.iter().map(|chain| reward(chain) / 4e4).collect::<Vec<_>>(),
    );
    // The last eight numbers are the output's biases.
    for (kind, found) in sampled[sampled.len() - 8..].iter().enumerate() {
        let [up, down] = [0.01, -0.01].map(|step| {
            let mut moved = model.clone();
            moved.network.layers[3].row_mut(6)[kind] += step;
            expected(&moved)
        });
        assert!(((up - down) / 0.02 - f64::from(*found)).abs() < 0.008, "{kind}");
    }
    // For two outcomes, the derivative of p ln p + q ln q by the first logit is p q ln(p/q).
    let slope = divergence_slopes(&Matrix::from_fn(1, 2, |_, column| [0.8, 0.2][column])).row(0)[0];
    assert!((slope - 0.16 * libm::logf(4.0)).abs() < 1e-6);
}

#[test]
fn no_fusion_is_the_separate_experts_and_a_whole_mask_is_mgda() {
    let untrained = experiment("fusion_steps=0&expert_steps=30");
    let [fused, separate] = [Design::Ctaf, Design::Separate]
        .map(|design| study::schooling(&untrained, 1, design, 1).run().0.read(&CHAIN).logit);
    assert_eq!(fused, separate);
    let report = report("reward=rules&rho=1&iterations=6&seeds=1");
    assert_eq!(report.metrics["tcs-mgda"], report.metrics["mgda"]);
}

/// The figures are a NumPy prototype's. Its cliff had ended by a weight of 0.6, where ours is still under way.
#[test]
fn fusion_and_the_weights_do_what_the_prototypes_did() {
    let mean = |design| {
        (1..=3).map(|seed| study::schooling(&experiment(""), seed, design, 1).run().1).sum::<f64>() / 3.0
    };
    let [separate, fused] = [Design::Separate, Design::Ctaf].map(mean);
    assert!((separate - 0.865).abs() < 0.04 && (fused - 0.94).abs() < 0.04, "{separate}, {fused}");
    let report = report("reward=rules&methods=tcs-mgda,mgda,fixed&fold_weight=0.65");
    let [filtered, plain, cliff] =
        ["tcs-mgda", "mgda", "fixed"].map(|method| report.value(method, "good").unwrap());
    assert!(
        (filtered - 0.91).abs() < 0.1 && (plain - 0.94).abs() < 0.1 && cliff < 0.02,
        "{filtered}, {plain}, {cliff}"
    );
}

#[test]
fn each_claim_fails_on_results_that_contradict_it() {
    let mut samples = Samples::default();
    for (method, metric) in ["tcs-mgda", "mgda", "fixed", "untuned"]
        .into_iter()
        .flat_map(|method| ["good", "distinct", "penalty1", "penalty2"].map(|metric| (method, metric)))
    {
        samples.insert(method, metric, Ok(vec![0.4; 5]));
    }
    let evidence = claims::evidence(&samples, &vec![vec![0.81, 0.8, 0.8, 0.8, 0.81, 0.9, 1.0]; 5]);
    for claim in &LABS[0].spec.claims {
        assert_eq!(
            claim.judge(&experiment("seeds=5"), evidence.get(claim.id.as_str())).verdict,
            Verdict::Fails,
            "{}",
            claim.id
        );
    }
}
