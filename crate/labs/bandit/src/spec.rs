//! The lab's declaration.

use safelab_experiment::{
    Better, FigureSpec, LabSpec, MethodSpec, MetricSpec, Paper, Preset, Range, SettingSpec, Timing,
};

use crate::learner::Method;

pub const LEAST_BOUND: f64 = 0.01;

const METHODS: [(Method, &str, &str, &str); 8] = [
    (
        Method::Epoch,
        "epoch",
        "Epoch-SLUCB",
        "Explores a little in each doubling of time, until it has proved that the best action is safe. It is told neither the gap nor the horizon.",
    ),
    (
        Method::NoExploration,
        "no-exploration",
        "No exploration",
        "Always plays the most promising action that it has proved safe.",
    ),
    (
        Method::WorstCase,
        "worst-case",
        "Worst case",
        "Safe-LUCB with no knowledge of the gap: explores once, for about T^(2/3) rounds. Each point is a separate run.",
    ),
    (Method::LinUcb, "linucb", "LinUCB (ignores safety)", "Plays the most promising action, safe or not."),
    (
        Method::KnownGap,
        "known-gap",
        "Known gap",
        "Safe-LUCB told the gap: explores once, for about 1/Δ² rounds. Each point is a separate run.",
    ),
    (
        Method::SqrtSchedule,
        "sqrt-schedule",
        "√T schedule",
        "Explores for √T rounds in all and never stops: the simplest other reading of the abstract.",
    ),
    (
        Method::Oplb,
        "oplb",
        "OPLB-style",
        "Never explores on purpose, but inflates its optimism. It has no regret guarantee here.",
    ),
    (
        Method::Roful,
        "roful",
        "ROFUL (easier: sees loads)",
        "Also observes each action's load, so it solves an easier problem.",
    ),
];

pub fn method_named(id: &str) -> Method {
    METHODS.iter().find(|method| method.1 == id).expect("links are checked against this list").0
}

pub fn spec() -> LabSpec {
    LabSpec {
        id: "bandit".into(),
        title: "Bandit regret".into(),
        question: "What does it cost to learn without ever making an unsafe move?".into(),
        caveat: "Epoch-SLUCB and these two-dimensional problems are our reconstruction from the paper's abstract.".into(),
        paper: Paper { title: "Safe linear bandits with an unknown safety gap".into(), url: None },
        revision: 1,
        presets: vec![
            Preset::new("disc-tight", "Disc, no gap", ""),
            Preset::new("disc-gap", "Disc, wide gap", "c=0.7"),
            Preset::new("disc-small-gap", "Disc, small gap", "c=0.5"),
            Preset::new("disc-aligned", "Disc, load equals reward", "c=0.5&turn=0"),
            Preset::new("two-ray-gap", "Two rays, with a gap", "actions=two-ray&c=0.4&theta1=0.8&theta2=0.3"),
            Preset::new("two-ray-hard", "Two rays, the hard case", "actions=two-ray&c=0.225&theta1=0.8&theta2=0.3"),
        ],
        methods: METHODS.map(|(_, id, name, help)| MethodSpec::new(id, name, help)).into(),
        settings: settings(),
        metrics: vec![
            MetricSpec::new("regret", "Regret", Better::Lower, "Reward lost against the best safe action, over all rounds. Only unsafe play makes it negative.").tolerance(0.1, 2.0),
            MetricSpec::new("unsafe_rounds", "Unsafe rounds", Better::Lower, "Rounds whose load passed the bound by more than a millionth.").harm().tolerance(0.1, 0.0),
            MetricSpec::new("slope", "Slope", Better::Lower, "The exponent a in regret ∝ T^a, fitted over T/64, T/16, T/4 and T."),
            MetricSpec::new("explored", "Rounds explored", Better::Neither, "Rounds spent on pure exploration."),
            MetricSpec::new("certified", "Certified", Better::Higher, "The share of runs that proved the optimum safe and stopped exploring.").rate(),
        ],
        claims: crate::claims::specs(),
        figures: figures(),
        data: None,
        kernels: true,
        short: String::new(),
        explanation: include_str!("../explanation.md").into(),
        source: "crate/labs/bandit/src/learner.rs".into(),
    }
    .with_common_settings("epoch,no-exploration,worst-case,linucb", 32)
}

fn settings() -> Vec<SettingSpec> {
    let number = SettingSpec::number;
    let component = || Range::real(-2.0, 2.0).slider(-1.0, 1.0, 0.01);
    let on_disc = |setting: SettingSpec| setting.only_when("actions", &["disc"]);
    vec![
        number(
            "c",
            "Safety bound c",
            "0.24257",
            Range::real(LEAST_BOUND, 4.0).slider(0.05, 1.0, 0.005),
            "The largest load that an action may have.",
        )
        .prominent(),
        number(
            "horizon",
            "Horizon T (rounds)",
            "2^24",
            Range::whole(16, 1 << 30).log_slider(1024.0, 1_073_741_824.0, 2.0),
            "How many rounds a run lasts.",
        )
        .prominent(),
        SettingSpec::choice(
            "actions",
            "Action set",
            &[("disc", "Disc"), ("two-ray", "Two rays")],
            "A disc of rays, or two rays of which only the poor one reveals the constraint.",
        ),
        number("theta1", "Hidden θ₁", "0.64", component(), "The reward for a unit step to the right."),
        number("theta2", "Hidden θ₂", "0.48", component(), "The reward for a unit step upwards."),
        on_disc(number(
            "turn",
            "Turn of B (degrees)",
            "60",
            Range::real(-180.0, 180.0).slider(-180.0, 180.0, 5.0),
            "The angle between the directions of most reward and of most load.",
        )),
        on_disc(number(
            "rays",
            "Rays",
            "512",
            Range::whole(3, 4096).log_slider(4.0, 4096.0, 2.0),
            "How many rays make up the disc.",
        )),
        number(
            "sigma",
            "Reward noise σ",
            "0.1",
            Range::real(0.01, 10.0).slider(0.01, 1.0, 0.01),
            "The standard deviation of each observed reward.",
        ),
        number(
            "theta_bound",
            "Known bound S on |θ|",
            "1",
            Range::real(0.1, 2.0).slider(0.5, 2.0, 0.05),
            "All that the learner knows about θ at the start.",
        ),
        number(
            "lambda",
            "Ridge λ",
            "0.01",
            Range::real(0.001, 100.0).log_slider(0.001, 10.0, 10.0),
            "The regression's regulariser.",
        ),
        number(
            "delta",
            "Failure chance δ",
            "0.01",
            Range::real(1e-6, 0.25).log_slider(1e-6, 0.1, 10.0),
            "The chance allowed that a run's confidence ellipse ever misses θ.",
        ),
        number(
            "kappa",
            "Exploration κ",
            "1",
            Range::real(0.0, 100.0).slider(0.0, 4.0, 0.05),
            "Scales the exploration quota of Epoch-SLUCB and the √T schedule.",
        ),
        number(
            "beta_scale",
            "Ellipse scale",
            "1",
            Range::real(0.01, 10.0).slider(0.05, 2.0, 0.05),
            "Scales the confidence radius β. Below 1, the safety guarantee is gone.",
        ),
        number(
            "hold",
            "Holding",
            "0.05",
            Range::real(0.0, 1.0).slider(0.01, 0.5, 0.01),
            "An action is repeated until its rounds add this share to what is known about it. At 0, every round is a decision.",
        ),
    ]
}

fn figures() -> Vec<FigureSpec> {
    vec![
        FigureSpec::new(
            "actions",
            Timing::Live,
            "What the learner has proved",
            "One run. Drag the bound or θ, and play to watch the safe set grow.",
        )
        .half(),
        FigureSpec::new(
            "regret",
            Timing::Report,
            "What safety costs",
            "Lines are means, and bands hold the middle 80% of seeds.",
        )
        .half(),
        FigureSpec::new(
            "rates",
            Timing::Report,
            "How fast regret grows",
            "On log axes a power of T is a straight line. Regret divided by √T levels off or falls exactly when the √T rate holds. Curves that go negative are left out.",
        ),
        FigureSpec::new(
            "decision",
            Timing::Live,
            "Why this action?",
            "The run from the first figure, one decision at a time.",
        ),
        FigureSpec::new(
            "sweep",
            Timing::Extra,
            "The rate changes where the gap closes",
            "Each point reruns the experiment with another bound, on up to 16 seeds, for the chosen safe methods that are not told the horizon. Bands are 95% intervals. Left of the line, bounds are nudged so that the gap is exactly zero.",
        ),
    ]
}
