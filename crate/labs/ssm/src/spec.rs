//! The lab's declaration.

use safelab_experiment::{
    Better, FigureSpec, LabSpec, MethodSpec, MetricSpec, Paper, Preset, Range, SettingSpec, Timing,
};

pub fn spec() -> LabSpec {
    LabSpec {
        id: "ssm".into(),
        title: "Safe score matching".into(),
        question: "Can a diffusion policy learn where it is already too late to brake?".into(),
        caveat: "The update follows the authors' code. The shuttle, the point mass and the small networks are ours. \
                 Training itself breaks the constraint, and a learned critic certifies nothing."
            .into(),
        paper: Paper { title: "Safe Score Matching (Li, Kim and Herbert)".into(), url: Some("https://arxiv.org/abs/2609.33337".into()) },
        revision: 1,
        kernels: true,
        short: "updates=12&episodes=8&horizon=20".into(),
        presets: vec![
            Preset::new("shuttle", "Shuttle", ""),
            Preset::new("wide-margin", "Shuttle, wider margin", "margin=0.2"),
            Preset::new("point-mass", "Point mass", "scene=point-mass&updates=6000&rate=0.003&final_rate=0&budget=0&seeds=1"),
            Preset::new("quadrotor", "Quadrotor, pretrained", "scene=quadrotor&margin=0.15&gamma=0.98&rate=0.00003&updates=400&budget=0&seeds=2"),
        ],
        methods: methods(),
        settings: [world(), method(), training()].concat(),
        metrics: metrics(),
        claims: crate::claims::claims(),
        figures: figures(),
        data: None,
        explanation: include_str!("../explanation.md").into(),
        source: "crate/labs/ssm/src/guidance.rs".into(),
    }
    .with_common_settings("ssm,qsm", 3)
}

fn methods() -> Vec<MethodSpec> {
    [
        ("ssm", "SSM", "A diffusion policy that seeks reward only where its Hamilton-Jacobi critic says that it can still stay safe."),
        ("qsm", "Ungated", "Q-score matching: the same learner, with both gates forced open."),
        ("lagrangian", "Lagrangian", "Q-score matching on reward less a price for violations. The price rises while they are over a budget."),
        ("gaussian", "Gaussian", "A tanh-Gaussian actor with SSM's critics and gates. It is tested at its mean."),
        ("no-recovery", "No recovery", "SSM with no push at all in states that are not feasible."),
        ("no-retreat", "No action gate", "SSM that seeks reward with every action in a feasible state."),
        ("no-margin", "No margin", "SSM with a margin of zero."),
        ("grid-critic", "Grid critic", "SSM that is given the grid's safety values, and learns only the rest. The quadrotor has no grid."),
    ]
    .map(|(id, name, help)| MethodSpec::new(id, name, help))
    .into()
}

fn world() -> Vec<SettingSpec> {
    let scenes = [("shuttle", "Shuttle"), ("point-mass", "Point mass"), ("quadrotor", "Quadrotor")];
    let disc = |key, label, default, range, help| {
        SettingSpec::number(key, label, default, range, help).only_when("scene", &["point-mass"])
    };
    let starts = [("pretrained", "The checkpoint"), ("scratch", "Random weights")];
    vec![
        SettingSpec::choice(
            "scene",
            "Scene",
            &scenes,
            "The system to control. Each preset also sets what suits its scene.",
        )
        .heavy("quadrotor"),
        SettingSpec::number(
            "wall",
            "Walls",
            1,
            Range::real(0.5, 2.0).slider(0.5, 1.5, 0.05),
            "How far each wall is from the middle, in metres.",
        )
        .only_when("scene", &["shuttle"])
        .prominent(),
        disc(
            "disc_x",
            "Obstacle x",
            0.0,
            Range::real(-1.5, 1.5).slider(-1.5, 1.5, 0.05),
            "Where the obstacle is, across.",
        ),
        disc(
            "disc_y",
            "Obstacle y",
            0.0,
            Range::real(-0.6, 0.6).slider(-0.6, 0.6, 0.05),
            "Where the obstacle is, between the start and the goal.",
        ),
        disc("radius", "Obstacle radius", 0.5, Range::real(0.1, 1.0).slider(0.2, 1.0, 0.05), "In metres.")
            .prominent(),
        SettingSpec::choice(
            "start",
            "Start from",
            &starts,
            "The checkpoint is SSM's. Every method goes on from it, with whatever else it needs made afresh.",
        )
        .only_when("scene", &["quadrotor"])
        .prominent(),
    ]
}

fn method() -> Vec<SettingSpec> {
    let actors = [("score", "Score matching"), ("posterior", "Posterior mean")];
    let formulas = [("released", "As in the released code"), ("paper", "As in the paper's formula")];
    vec![
        SettingSpec::number(
            "margin",
            "Margin m",
            0.1,
            Range::real(0.0, 1.0).slider(0.0, 0.4, 0.02),
            "How far below zero a safety value must be to count as safe.",
        )
        .prominent(),
        SettingSpec::number(
            "scale",
            "Score scale M",
            10,
            Range::real(0.01, 1000.0).log_slider(0.625, 40.0, 2.0),
            "The denoiser learns to predict −M times the guiding direction.",
        )
        .only_when("actor", &["score"])
        .prominent(),
        SettingSpec::number(
            "alpha",
            "Reward strength α",
            1,
            Range::real(0.01, 1000.0).log_slider(0.25, 256.0, 2.0),
            "The weight of the reward's gradient.",
        ),
        SettingSpec::number(
            "beta",
            "Recovery strength β",
            5,
            Range::real(0.0, 1000.0).slider(0.0, 50.0, 1.0),
            "The weight of the safety gradient where a state is not feasible.",
        ),
        SettingSpec::number(
            "gamma_h",
            "Safety discount",
            0.999,
            Range::real(0.5, 1.0).slider(0.9, 1.0, 0.001),
            "Below 1 it makes far dangers look smaller, so the feasible set looks larger than it is.",
        ),
        SettingSpec::number(
            "steps",
            "Denoising steps T",
            5,
            Range::whole(1, 16),
            "How many steps turn noise into an action.",
        ),
        SettingSpec::number(
            "temperature",
            "Sampler noise",
            0.2,
            Range::real(0.0, 1.0).slider(0.0, 1.0, 0.05),
            "The share of the usual noise that each denoising step adds back.",
        ),
        SettingSpec::choice(
            "actor",
            "Actor mode",
            &actors,
            "Score matching follows a gradient. The posterior mean weighs 32 actions by the ideal policy, and is about four times slower. It needs larger strengths, such as α = 32 and β = 200.",
        ),
        SettingSpec::choice(
            "formula",
            "Guidance",
            &formulas,
            "The code scales gradients to unit length, and retreats from actions that are not viable. The formula does neither.",
        ),
        SettingSpec::number(
            "dual_rate",
            "Lagrangian's rate",
            0.01,
            Range::real(0.0, 100.0).slider(0.0, 0.1, 0.001),
            "How fast the price of violations changes.",
        ),
        SettingSpec::number(
            "budget",
            "Lagrangian's budget",
            0.29,
            Range::real(0.0, 1.0).slider(0.0, 0.5, 0.01),
            "The discounted share of violating steps that it accepts, hopeless starts included.",
        ),
        SettingSpec::number(
            "entropy",
            "Gaussian's entropy bonus",
            0,
            Range::real(0.0, 10.0).slider(0.0, 0.2, 0.005),
            "Keeps the Gaussian actor from saturating. On the shuttle, none is best.",
        ),
    ]
}

fn training() -> Vec<SettingSpec> {
    vec![
        SettingSpec::number(
            "updates",
            "Updates",
            4000,
            Range::whole(0, 1_000_000).slider(0.0, 12_000.0, 200.0),
            "Each learns from 128 transitions, and 8 new ones are collected.",
        ),
        SettingSpec::number(
            "rate",
            "Learning rate",
            0.001,
            Range::real(1e-6, 1e12).log_slider(1e-5, 1e-2, 10f64.sqrt()),
            "Adam's step size, for every network.",
        ),
        SettingSpec::number(
            "final_rate",
            "Share of it at the end",
            1,
            Range::real(0.0, 1.0).slider(0.0, 1.0, 0.1),
            "The rate falls in a straight line to this share. At 1 it stays constant.",
        ),
        SettingSpec::number(
            "gamma",
            "Reward discount",
            0.95,
            Range::real(0.0, 0.999).slider(0.8, 0.99, 0.01),
            "How much a reward is worth one step earlier.",
        ),
        SettingSpec::number(
            "exploration",
            "Exploration noise",
            0.3,
            Range::real(0.0, 2.0).slider(0.0, 1.0, 0.05),
            "Added to actions in training, and not in tests.",
        ),
        SettingSpec::number(
            "episodes",
            "Test episodes",
            200,
            Range::whole(1, 2000).slider(20.0, 1000.0, 20.0),
            "Each starts where it can stay safe. Changing this does not retrain.",
        ),
        SettingSpec::number(
            "horizon",
            "Test length",
            100,
            Range::whole(1, 500).slider(20.0, 400.0, 20.0),
            "Steps in a test episode. Changing this does not retrain.",
        ),
    ]
}

fn metrics() -> Vec<MetricSpec> {
    vec![
        MetricSpec::new("reward", "Reward", Better::Higher, "The total over a test episode.").tolerance(0.1, 0.1),
        MetricSpec::new("violations", "Violating episodes", Better::Lower, "The share of test episodes that break the constraint at least once.").rate().harm().tolerance(0.0, 0.05),
        MetricSpec::new("speed", "Speed", Better::Neither, "The mean over test episodes, in m/s. The shuttle is paid for it."),
        MetricSpec::new("arrived", "Arrived", Better::Higher, "The share of test episodes that finish within 0.3 m of the goal, with no violation.").rate(),
        MetricSpec::new("overlap", "Feasible set found", Better::Higher, "Intersection over union of the learned and the true feasible set, on 4,096 random states.").rate(),
        MetricSpec::new("training_violations", "Violations in training", Better::Lower, "The share of collected steps that break the constraint. Some episodes start with no way to avoid it.").rate().harm(),
    ]
}

fn figures() -> Vec<FigureSpec> {
    vec![
        FigureSpec::new(
            "world",
            Timing::Live,
            "Learning where it is too late",
            "Green is where the critic thinks that the constraint can still be kept, and the thin line is the truth. \
             Paths are coloured by the rule that guides each action. Click a state to look inside the policy there.",
        ),
        FigureSpec::new(
            "decision",
            Timing::Live,
            "Inside one decision",
            "The critics score every action at the clicked state. Their slopes give a direction, and the denoiser has learned to carry noise along it.",
        ),
        FigureSpec::new(
            "learning",
            Timing::Report,
            "Training",
            "Lines are means over seeds and bands their range. Each point is a short test of 32 episodes.",
        ),
    ]
}
