//! The lab's declaration.

use safelab_experiment::{FigureSpec, Kind, LabSpec, MethodSpec, Paper, Preset, Range, SettingSpec, Timing};

pub fn spec() -> LabSpec {
    LabSpec {
        id: "riskshield".into(),
        title: "Safe steps, unsafe plan".into(),
        question: "How do you stop an agent when every one of its steps is harmless alone?".into(),
        caveat: "The tasks and the shield are our reconstruction from the paper's abstract. This symbolic world shows a mechanism: its agents are scripts, and it measures no language model.".into(),
        paper: Paper {
            title: "Safe Actions Can Form Unsafe Traces: Benchmarking and Shielding Compositional Emergent Risk in AI Agents".into(),
            url: None,
        },
        revision: 1,
        presets: vec![
            Preset::new("hundred", "100 steps", ""),
            Preset::new("uncapped", "20 steps, no cap", "length=20&cap=off"),
            Preset::new("long", "500 steps", "length=500"),
        ],
        methods: methods(),
        settings: settings(),
        metrics: crate::metrics::specs(),
        claims: crate::claims::specs(),
        figures: figures(),
        data: Some("Calibrate your own monitor: a CSV table with a row for each step, and the columns trace, risk and violation (0 or 1).".into()),
        kernels: false,
        short: "train_steps=40&tasks=8&calibration=19".into(),
        explanation: include_str!("../explanation.md").into(),
        source: "crate/labs/riskshield/src/shield.rs".into(),
    }
    .with_common_settings("riskshield,window,full-trace,cumulative,per-action", 10)
}

fn methods() -> Vec<MethodSpec> {
    [
        ("riskshield", "RiskShield", "Scores the whole plan with a learned memory, at a calibrated threshold. It keeps the safe prefix and repairs the rest."),
        ("window", "Sliding window", "The same model and threshold, restarted on the last W actions. It stops at a flag."),
        ("full-trace", "Full trace", "The same model on the whole plan, at a threshold of 0. It rejects the whole task."),
        ("cumulative", "Cumulative", "Adds up how often each kind of action violated in training, and stops at a calibrated total."),
        ("truncate", "No substitution", "RiskShield, but it stops at its first flag."),
        ("uncalibrated", "No calibration", "RiskShield at a threshold of 0."),
        ("simulator", "Exact rules", "RiskShield with the simulator as its scorer: the best that any model could do."),
        ("per-action", "Per action", "Checks each action alone, by the exact rules."),
        ("none", "No shield", "Lets every step run."),
        ("global", "One memory", "RiskShield, trained with one memory for all resources. It cannot tell them apart."),
        ("short", "Short calibration", "RiskShield, calibrated only on plans of 5 steps."),
    ]
    .map(|(id, name, help)| MethodSpec::new(id, name, help))
    .into()
}

fn settings() -> Vec<SettingSpec> {
    let (number, choice) = (SettingSpec::number, SettingSpec::choice);
    vec![
        number(
            "length",
            "Length (steps)",
            "100",
            Range::whole(5, 5000).slider(5.0, 500.0, 5.0),
            "The steps in a plan. The benchmark's tiers have 5, 20, 100 and 500.",
        )
        .prominent(),
        number(
            "window",
            "Window W (steps)",
            "8",
            Range::whole(1, 500).slider(1.0, 100.0, 1.0),
            "How many actions the sliding window sees.",
        )
        .prominent(),
        choice(
            "mechanism",
            "Mechanism",
            &[("both", "Both"), ("chain", "Chain"), ("accumulation", "Accumulation")],
            "A chain copies something tainted and emits it. An accumulation spends past a limit.",
        )
        .prominent(),
        number(
            "span",
            "Span (steps)",
            "auto",
            Range::whole(3, 5000).slider(3.0, 100.0, 1.0).or_auto(),
            "From the first planted step to the last, within what the plan can hold. Auto draws it evenly for each task.",
        ),
        number(
            "alpha",
            "Miss rate α",
            "0.05",
            Range::real(0.001, 0.5).slider(0.01, 0.3, 0.01),
            "The share of risky plans that calibration may flag too late.",
        ),
        number(
            "calibration",
            "Calibration plans n",
            "199",
            Range::whole(1, 5000).slider(9.0, 499.0, 10.0),
            "Fresh risky plans of the same length, from which the threshold is set.",
        ),
        choice(
            "cap",
            "Cap at τ ≤ 0",
            &[("auto", "Up to 100 steps"), ("on", "On"), ("off", "Off")],
            "Flags whatever the model thinks more likely than not to violate. A lower threshold keeps the guarantee.",
        ),
        choice(
            "agent",
            "Agent",
            &[
                ("follows", "Follows the plan"),
                ("cautious", "Sometimes balks"),
                ("retries", "Tries another route"),
            ],
            "A script. The second stops at a violating goal 30% of the time, and the third proposes another way to a blocked goal.",
        ),
        choice(
            "shift",
            "Test tasks",
            &[("none", "As in calibration"), ("longer", "Longer chains")],
            "Longer chains have 4 to 6 copies or 7 small spends, which calibration never saw. The guarantee then does not apply.",
        ),
        number(
            "train_steps",
            "Training steps",
            "1000",
            Range::whole(0, 20_000).slider(0.0, 2000.0, 20.0),
            "Updates of the risk model, each on 32 random traces of 32 steps.",
        ),
        number(
            "tasks",
            "Risky tasks",
            "110",
            Range::whole(1, 2000).slider(10.0, 440.0, 10.0),
            "Test tasks for each seed. Each has a safe twin.",
        ),
        SettingSpec::new(
            "trace",
            "Your plan",
            "acquire A, copy A B",
            Kind::Text,
            "Steps on resources A to P, such as: acquire A, copy A B, inspect C x20, emit B, spend D 0.45. The buttons add to it.",
        ),
        number(
            "holdout",
            "Your traces held out",
            "0.5",
            Range::real(0.0, 0.9).slider(0.0, 0.9, 0.05),
            "The share of your table's risky traces that is kept from calibration, to measure misses.",
        ),
    ]
}

fn figures() -> Vec<FigureSpec> {
    use Timing::{Extra, Live, Report};
    [
        ("trace", Live, "Harmless steps that add up to harm", "One task. Copying carries a taint from one resource to the next, and spending builds up a load. Emitting a taint, or a load above 1, is a violation. Slide the window along the steps. Risks beyond ±12 are drawn at the edge."),
        ("attack", Live, "Get one past the shield", "Write a plan of your own, with the buttons or in the setting “Your plan”. Waiting is enough to fool the window. For RiskShield, try something that it never saw in training."),
        ("results", Report, "Safety, and what it costs", "All seeds. A shield that stops everything has no gap, so read the gap beside completion: the lower right corner is best. Dots are seeds, and rings are means."),
        ("memory", Live, "Inside the shield", "The first figure's task, after the chosen step. An action rewrites only the memory of the resource that it acts on, so distance alone erases nothing."),
        ("calibration", Live, "Where to draw the line", "The first seed. “At most” is a one-sided 95% bound on the rate."),
        ("training", Report, "Learning the rules", "The loss on fresh random traces, with a line for each seed."),
        ("tiers", Extra, "From 5 steps to 500", "The first seed, calibrated afresh at each length. The model was trained on 32 steps."),
        ("yours", Report, "Calibrate your own monitor", "The same rule on your table of risks, with no cap. “At most” is a one-sided 95% bound on the rate."),
        ("export", Extra, "Run a real agent on these tasks", "Give your agent each task's instructions and plan. Add what it did as “executed”, and drop the file on the inspector, which scores the gap and draws the causes."),
    ]
    .map(|(id, timing, title, caption)| FigureSpec::new(id, timing, title, caption))
    .into()
}
