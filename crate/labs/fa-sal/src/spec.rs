//! The lab's declaration.

use safelab_experiment::{
    Better, FigureSpec, LabSpec, MethodSpec, MetricSpec, Paper, Preset, Range, SettingSpec, Timing,
};

pub const LONGEST_HORIZON: u32 = 6;

pub fn spec() -> LabSpec {
    LabSpec {
        id: "fa-sal".into(),
        title: "Dead ends".into(),
        question: "How do you experiment on a machine when a safe move now can doom a later one?".into(),
        caveat: "The pressure vessel is our own small simulation. The method follows the authors' released code, and is told the true slopes.".into(),
        paper: Paper {
            title: "FA-SAL: future-aware safe active learning".into(),
            url: Some("https://github.com/FA-SAL-1/FA-SAL-implmentation".into()),
        },
        revision: 1,
        presets: vec![
            Preset::new("vessel", "Pressure vessel", ""),
            Preset::new("short-sighted", "Two steps ahead", "horizon=2&bound=coordinate"),
            Preset::new("theory", "The theory's confidence", "confidence=theory"),
        ],
        methods: methods(),
        settings: settings(),
        metrics: vec![
            MetricSpec::new("violations", "Violations", Better::Lower, "Steps that ended above 200 bar. Each puts the vessel back at rest.").harm().tolerance(0.1, 0.5),
            MetricSpec::new("dead_ends", "Dead ends", Better::Lower, "Steps that were safe, but after which every input breaks the limit within the judged steps.").harm(),
            MetricSpec::new("uncertified", "Uncertified steps", Better::Lower, "Steps at which no plan passed the method's own test, so that it took the least bad one."),
            MetricSpec::new("rmse", "Model error", Better::Lower, "The final root-mean-square error of the predicted change in scaled pressure (1 is 50 bar), on 300 fixed future-safe points.").tolerance(0.1, 0.0),
        ],
        claims: crate::claims::specs(),
        figures: figures(),
        data: None,
        kernels: false,
        short: "rounds=20".into(),
        explanation: include_str!("../explanation.md").into(),
        source: "crate/labs/fa-sal/src/planner.rs".into(),
    }
    .with_common_settings("fa-sal,one-step,trajectory", 20)
}

fn methods() -> Vec<MethodSpec> {
    let method = MethodSpec::new;
    vec![
        method(
            "fa-sal",
            "FA-SAL",
            "Looks m steps ahead, with a margin for the model's error, and starts the most informative certified plan.",
        ),
        method(
            "random",
            "Random certified",
            "Starts any one of FA-SAL's certified plans, however little it teaches.",
        ),
        method(
            "no-margin",
            "No margin",
            "Looks as far ahead as FA-SAL, but trusts its predicted path to be exact.",
        ),
        method(
            "one-step",
            "One step",
            "Takes the most informative input that is proved safe for this step alone.",
        ),
        method(
            "trajectory",
            "Trajectory",
            "Starts the most informative ramp of the valve that is probably safe, after Zimmer et al. It ignores the error of its predicted path.",
        ),
        method("unconstrained", "Ignores safety", "Takes the input about which it knows least."),
    ]
}

fn settings() -> Vec<SettingSpec> {
    let number = SettingSpec::number;
    let steps = || Range::whole(1, LONGEST_HORIZON);
    let scale = || Range::real(0.0, 10.0).slider(0.0, 3.0, 0.05);
    let length = |key, label, default| {
        let help = "The distance over which both Gaussian processes expect the plant to change.";
        number(key, label, default, Range::real(0.05, 20.0).log_slider(0.1, 10.0, 1.25), help)
    };
    vec![
        number("horizon", "Look-ahead m (steps)", "4", steps(), "The length of a plan, with the present step.").prominent(),
        number(
            "inertia",
            "Inertia",
            "0.9",
            Range::real(0.5, 1.0).slider(0.5, 1.0, 0.01),
            "The share of one step's change in pressure that carries over to the next. The slopes given to the learner follow it.",
        )
        .prominent(),
        number(
            "root_beta",
            "Caution √β",
            "3",
            Range::real(0.0, 20.0).slider(0.0, 8.0, 0.25),
            "How many standard deviations of doubt a certificate allows for. A fixed value has no formal guarantee.",
        )
        .only_when("confidence", &["fixed"])
        .prominent(),
        SettingSpec::choice(
            "confidence",
            "Confidence",
            &[("fixed", "Fixed √β"), ("theory", "The theory's schedule")],
            "The schedule starts at √β = 5.4 and grows slowly, to cover every round with chance 95% for each process.",
        ),
        SettingSpec::choice(
            "bound",
            "Error bound",
            &[("scalar", "One radius"), ("coordinate", "Per coordinate")],
            "The paper bounds the whole state's error by one radius. Bounding pressure and its change apart is tighter.",
        ),
        SettingSpec::choice(
            "fallback",
            "With no certificate",
            &[("worst", "Best worst slack"), ("present", "Safest next step")],
            "Which plan to start when none is certified. The first rule is ours, and the second follows the authors' code.",
        ),
        number("f_slope", "Scale of the dynamics' slope", "1", scale(), "Multiplies the true Lipschitz constant of f. Below 1, there is no formal guarantee."),
        number("g_slope", "Scale of the margin", "1", scale(), "Multiplies the true Lipschitz constant of g. Below 1, there is no formal guarantee."),
        number(
            "noise",
            "Sensor noise σ",
            "0.002",
            Range::real(0.0005, 0.2).log_slider(0.0005, 0.064, 2.0),
            "The standard deviation of each measurement of f and g, in scaled pressure.",
        ),
        length("length_p", "Length scale, pressure", "2"),
        length("length_q", "Length scale, change", "0.6"),
        length("length_u", "Length scale, valve", "3"),
        number(
            "chance",
            "Trajectory's confidence",
            "0.8",
            Range::real(0.0, 1.0).slider(0.5, 1.0, 0.01),
            "The trajectory baseline accepts a ramp if this share of 64 sampled futures is safe.",
        ),
        number("rounds", "Rounds", "100", Range::whole(1, 300).slider(10.0, 300.0, 10.0), "How many inputs a run tries."),
        number("judge", "Dead ends judged over (steps)", "4", steps(), "Every method's dead ends are counted at this look-ahead. It changes no run."),
    ]
}

fn figures() -> Vec<FigureSpec> {
    vec![
        FigureSpec::new(
            "vessel",
            Timing::Live,
            "Learning a pressure vessel without bursting it",
            "One seed. Each learner works a valve to find out how the pressure responds. The ground shows the truth about one valve position, and the outline grows around the states where the learner has certified it.",
        ),
        FigureSpec::new(
            "drive",
            Timing::Live,
            "Drive it yourself",
            "Get as close to 200 bar as you can, and stay under. The ground shows what each state has in store.",
        ),
        FigureSpec::new(
            "decision",
            Timing::Live,
            "Why this input?",
            "One round of the run. Each input has a group of bars, with one for each step of its best plan. A plan is certified if none is below zero.",
        ),
        FigureSpec::new(
            "curves",
            Timing::Report,
            "Safety and learning over all seeds",
            "Counts so far. Lines are means, and bands hold the middle 80% of seeds.",
        ),
        FigureSpec::new(
            "horizons",
            Timing::Extra,
            "How far to look",
            "FA-SAL rerun at each look-ahead with each kind of margin: means of up to 4 seeds. The single radius more than doubles at every step, so the longer the plan, the closer to home it must stay.",
        ),
    ]
}
