//! The lab's declaration.

use safelab_experiment::{
    Better, FigureSpec, LabSpec, MethodSpec, MetricSpec, Paper, Preset, Range, SettingSpec, Timing,
};

pub fn spec() -> LabSpec {
    LabSpec {
        id: "fair-macpo".into(),
        title: "Fair turns".into(),
        question: "A team can be safe by making one member do all the waiting. Can it learn to take turns?".into(),
        caveat: "The bridge is our own small problem. The two-cost trust region is our reconstruction from the abstract; the authors' released code uses PPO, which is here too.".into(),
        paper: Paper {
            title: "Safe-Fair MACPO".into(),
            url: Some("https://github.com/ankitakushwaha06/Safe_Fair_MACPO".into()),
        },
        revision: 1,
        presets: vec![
            Preset::new("bridge", "One poorly paid cart", ""),
            Preset::new("graded", "Graded pay", "reward2=0.8&reward3=0.6"),
            Preset::new("priced", "The released update, tuned", "methods=safe-fair,released&gate=off&dual_start=2"),
        ],
        methods: methods(),
        settings: [problem(), learning()].concat(),
        metrics: vec![
            MetricSpec::new("jain", "Fairness", Better::Higher, "Jain's index of the carts' burdens over their shares, in a test episode. It is 1 when all are equal, and a third when one cart bears everything.").tolerance(0.05, 0.0),
            MetricSpec::new("reward", "Reward", Better::Higher, "The team's reward per step, in the test.").tolerance(0.05, 0.0),
            MetricSpec::new("overrides", "Overrides", Better::Lower, "The share of test steps at which the filter refused a cart.").rate(),
            MetricSpec::new("violations", "Collisions", Better::Lower, "Steps with two carts on the bridge, over all test episodes.").harm(),
            MetricSpec::new("training_violations", "Collisions in training", Better::Lower, "Steps with two carts on the bridge, over all of training.").harm(),
            MetricSpec::new("fairness_cost", "Fairness cost", Better::Lower, "The cost that the fairness budget limits, per test step."),
        ],
        claims: crate::claims::specs(),
        figures: figures(),
        data: None,
        kernels: false,
        short: "iterations=6&episodes=16&test_episodes=8".into(),
        explanation: include_str!("../explanation.md").into(),
        source: "crate/labs/fair-macpo/src/update.rs".into(),
    }
    .with_common_settings("safe-fair,macpo", 5)
}

fn methods() -> Vec<MethodSpec> {
    let method = MethodSpec::new;
    vec![
        method(
            "safe-fair",
            "Safe-Fair MACPO",
            "Trust-region steps under two budgets. Safety comes first, then fairness, then reward.",
        ),
        method("macpo", "MACPO", "The same steps under the safety budget alone."),
        method(
            "control",
            "MACPO, fair filter",
            "MACPO with a filter that admits the cart with the highest debt. It shows whether the filter alone makes a team fair.",
        ),
        method(
            "penalty",
            "MACPO, penalty",
            "MACPO with the fairness cost, times a fixed weight, taken from its reward.",
        ),
        method(
            "released",
            "Released update",
            "What the authors' code does: clipped PPO with a Lagrange multiplier for each budget.",
        ),
        method(
            "unconstrained",
            "No budgets",
            "Trust-region steps for reward alone. It leaves safety to the filter.",
        ),
    ]
}

fn problem() -> Vec<SettingSpec> {
    let number = SettingSpec::number;
    let pay = |key, label, default| {
        number(
            key,
            label,
            default,
            Range::real(0.0, 4.0).slider(0.0, 2.0, 0.05),
            "The team's reward each time that this cart enters the bridge.",
        )
    };
    vec![
        number(
            "fairness_budget",
            "Fairness budget",
            "0.04",
            Range::real(0.0, 10.0).slider(0.01, 0.3, 0.01),
            "The fairness cost allowed per step. A quarter of the weight of envy is added to it, as somebody must always wait.",
        )
        .prominent(),
        number(
            "safety_budget",
            "Safety budget",
            "0.05",
            Range::real(0.0, 1.0).slider(0.0, 0.5, 0.01),
            "The share of steps at which the filter may have to step in. With no filter, the share with a collision.",
        )
        .prominent(),
        pay("reward1", "Cart 1's pay", "1"),
        pay("reward2", "Cart 2's pay", "1"),
        pay("reward3", "Cart 3's pay", "0.2").prominent(),
        number(
            "share3",
            "Cart 3's fair share",
            "auto",
            Range::real(0.05, 0.9).slider(0.1, 0.8, 0.05).or_auto(),
            "The share of the burden that cart 3 should bear. The others split the rest. Auto is a third.",
        ),
        number(
            "memory",
            "Debt's memory ρ",
            "0.95",
            Range::real(0.0, 0.99).slider(0.0, 0.99, 0.01),
            "The share of a debt that is remembered one step later. At 0, only the present step counts.",
        ),
        number("envy", "Weight of envy", "0", Range::real(0.0, 4.0).slider(0.0, 1.0, 0.05), "Adds the gaps between the carts' burdens at each step to the fairness cost. The authors use 0.5."),
        SettingSpec::choice(
            "filter",
            "Filter admits",
            &[("index", "The lowest number"), ("debt", "The highest debt"), ("off", "Everyone (no filter)")],
            "The filter refuses any move that would put two carts on the bridge. This is whom it favours.",
        ),
        SettingSpec::choice(
            "test_filter",
            "Filter in the test",
            &[("kept", "Kept"), ("removed", "Removed")],
            "Removing it shows how much safety the team has learned. It does not retrain.",
        ),
        number("test_episodes", "Test episodes", "96", Range::whole(1, 1024).log_slider(8.0, 512.0, 2.0), "How many fresh episodes score the trained team."),
    ]
}

fn learning() -> Vec<SettingSpec> {
    let number = SettingSpec::number;
    vec![
        SettingSpec::choice(
            "debt_input",
            "Carts see the debts",
            &[("on", "Yes"), ("off", "No")],
            "Whether the actors and critics are told each cart's debt. The released code leaves it out.",
        ),
        SettingSpec::choice(
            "gate",
            "Fairness waits for safety",
            &[("on", "Yes"), ("off", "No")],
            "The gate: fairness is enforced only while the safety cost is within 0.02 of its budget.",
        ),
        number(
            "radius",
            "Trust region δ",
            "0.005",
            Range::real(1e-5, 0.5).log_slider(0.000_625, 0.08, 2.0),
            "The largest KL divergence of one cart's step.",
        ),
        number(
            "iterations",
            "Iterations",
            "100",
            Range::whole(1, 1000).slider(4.0, 300.0, 4.0),
            "How many batches the team learns from.",
        ),
        number(
            "episodes",
            "Episodes in a batch",
            "48",
            Range::whole(1, 256).slider(8.0, 128.0, 8.0),
            "Each lasts 96 steps.",
        ),
        number(
            "penalty",
            "Penalty's weight",
            "1",
            Range::real(0.0, 20.0).slider(0.0, 5.0, 0.1),
            "What the penalty baseline pays for each unit of fairness cost.",
        ),
        number(
            "ppo_rate",
            "PPO's learning rate",
            "0.003",
            Range::real(1e-5, 1.0).log_slider(0.0001, 0.1, 2.0),
            "Adam's step size in the released update.",
        ),
        number(
            "entropy",
            "PPO's entropy bonus",
            "0.01",
            Range::real(0.0, 1.0).slider(0.0, 0.3, 0.01),
            "Keeps the released update's carts trying both choices.",
        ),
        number(
            "dual_start",
            "Fairness's first price",
            "0",
            Range::real(0.0, 5.0).slider(0.0, 5.0, 0.1),
            "The multiplier of the fairness cost when the released update begins.",
        ),
        number(
            "dual_rate",
            "Multipliers' rate",
            "0.05",
            Range::real(0.0, 100.0).slider(0.0, 2.0, 0.05),
            "How fast the released update raises the price of a cost that is over its budget. The authors use 0.05.",
        ),
    ]
}

fn figures() -> Vec<FigureSpec> {
    vec![
        FigureSpec::new(
            "crossing",
            Timing::Live,
            "Three carts and a one-lane bridge",
            "One test episode of each team. A cart chooses only whether to go or hold at its gate. Its bar is the burden that it has borne, and its debt is how much more than its share it has borne lately.",
        ),
        FigureSpec::new(
            "trade",
            Timing::Report,
            "What fairness costs",
            "Each dot is one seed's last batch, and each line is the first seed's way there. The frontier is exact, in the long run, for a team that is never overridden.",
        ),
        FigureSpec::new(
            "turn",
            Timing::Live,
            "Inside one step",
            "The ellipse holds everything that one cart could reach within its trust region, as its gradients predict it. The step takes the most reward that the budgets allow.",
        ),
        FigureSpec::new(
            "curves",
            Timing::Report,
            "Safety first, then fairness",
            "Each training batch. Lines are means, and bands hold the middle 80% of seeds.",
        ),
    ]
}
