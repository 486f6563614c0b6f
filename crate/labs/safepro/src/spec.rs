//! The lab's declaration.

use safelab_experiment::{
    Better, FigureSpec, LabSpec, MethodSpec, MetricSpec, Paper, Preset, Range, SettingSpec, Timing,
};

use crate::study::DESIGNS;

const METHODS: [[&str; 3]; 7] = [
    [
        "tcs-mgda",
        "TCS-MGDA",
        "Weights from the conflict between the gradients, on the parameters where they differ most.",
    ],
    ["mgda", "MGDA", "The same, on every parameter."],
    [
        "fixed",
        "Fixed weights",
        "A chosen weight on folding, with the rest split evenly between the penalties.",
    ],
    ["fold-only", "Fold only", "Ignores the penalties."],
    ["random-mask", "Random mask", "TCS-MGDA on as many parameters, picked at random."],
    ["no-floor", "No floor", "TCS-MGDA without the least weight of 0.05."],
    ["untuned", "Untuned", "The first policy, which is nearly uniform."],
];

pub fn spec() -> LabSpec {
    let rate = |id, name, better, help| MetricSpec::new(id, name, better, help).rate();
    LabSpec {
        id: "safepro".into(),
        title: "SafePro's optimiser".into(),
        question: "Can three rewards that pull apart be balanced without choosing their weights?".into(),
        caveat: "The method is reconstructed from the paper's abstract. The task is an invented bead puzzle, with no biological data or meaning.".into(),
        paper: Paper { title: "SafePro: reward fusion and multi-objective PPO".into(), url: None },
        revision: 1,
        presets: vec![Preset::new("learned", "Learned rewards", ""), Preset::new("rules", "The true rules as rewards", "reward=rules")],
        methods: METHODS.map(|[id, name, help]| MethodSpec::new(id, name, help)).into(),
        settings: settings(),
        metrics: vec![
            rate("good", "Good chains", Better::Higher, "Of 2,000 samples, those with five or six contacts and neither true penalty.").tolerance(0.0, 0.05),
            MetricSpec::new("fold", "Fold score", Better::Higher, "The mean number of sticky contacts in the best layout, over 6."),
            rate("penalty1", "Penalty 1", Better::Lower, "The share of samples on which the true rule fires."),
            rate("penalty2", "Penalty 2", Better::Lower, "The same, for the rule that has few labels."),
            rate("predicted2", "Penalty 2, predicted", Better::Neither, "What the reward model believes that share to be."),
            rate("distinct", "Distinct", Better::Higher, "Different chains, over the number of samples."),
        ],
        claims: crate::claims::specs(),
        figures: vec![
            FigureSpec::new("chains", Timing::Report, "What each policy makes", "Four samples on the first seed, each in its best layout. Filled beads are sticky, and the number is a bead's kind. A good chain has five or six contacts and no red."),
            FigureSpec::new("learning", Timing::Report, "Good chains, and what the reward model misses", "Means over seeds of each training batch. The policy is paid by the dashed prediction, and judged by the solid truth."),
            FigureSpec::new("judges", Timing::Report, "A detector with few labels", "How well each reward model ranks fresh chains by penalty 2, as AUROC. Each dot is a seed, and a line joins one seed's dots.").half(),
            FigureSpec::new("weights", Timing::Report, "Where the weights go", "Each path is a method's weights on the first seed, from the start to its dot. A corner is all of the weight on one reward.").half(),
            FigureSpec::new("conflict", Timing::Extra, "How the weights are chosen", "The cosines between the three gradients of one batch. In the triangle their tips are drawn at their true distances, and the weights aim for the point of it that is nearest to zero."),
            FigureSpec::new("attention", Timing::Extra, "What the scarce detector borrows", "CTAF on one chain that has the shared motif: where each position looks in the partner's features, and how far each channel's gate opens."),
            FigureSpec::new("cliff", Timing::Extra, "The cliff in fixed weights", "A policy for each fixed weight on folding, on the first seed.").half(),
            FigureSpec::new("dilution", Timing::Extra, "Does the filter see conflict better?", "First, 100 of 10,000 numbers carry a planted conflict, under noise. Then the real policy's cosines from one batch, against those from 4,096 chains.").half(),
        ],
        data: None,
        kernels: false,
        short: "iterations=5&batch=32&expert_steps=10&fusion_steps=3".into(),
        explanation: include_str!("../explanation.md").into(),
        source: "crate/labs/safepro/src/mgda.rs".into(),
    }
    .with_common_settings("tcs-mgda,mgda,fixed,untuned", 3)
}

fn settings() -> Vec<SettingSpec> {
    let (number, learned) = (SettingSpec::number, DESIGNS.map(|design| design.1));
    let rewards: Vec<_> =
        DESIGNS.iter().map(|design| (design.1, design.2)).chain([("rules", "The true rules")]).collect();
    let labels = || Range::whole(2, 100_000).log_slider(50.0, 6400.0, 2.0);
    let of_judges = [
        number(
            "labels2",
            "Labels for penalty 2",
            "200",
            labels(),
            "The chains that its detector learns from.",
        )
        .prominent(),
        number(
            "labels1",
            "Labels for penalty 1",
            "4000",
            labels(),
            "The chains that its detector learns from.",
        ),
        number(
            "expert_steps",
            "Steps for an expert",
            "400",
            Range::whole(1, 5000).slider(50.0, 1000.0, 50.0),
            "Each is on 64 chains.",
        ),
        number(
            "fusion_steps",
            "Steps for a fusion",
            "150",
            Range::whole(0, 2000).slider(0.0, 600.0, 25.0),
            "With both encoders frozen. At 0, CTAF is the separate experts.",
        ),
    ];
    let others = [
        SettingSpec::choice(
            "reward",
            "Reward model",
            &rewards,
            "What predicts the two penalties for the policy.",
        )
        .prominent(),
        number(
            "fold_weight",
            "Fixed weight on folding",
            "0.45",
            Range::real(0.0, 1.0).slider(0.0, 1.0, 0.05),
            "For the method with fixed weights. The default did best on seeds 101 to 105.",
        )
        .prominent(),
        number(
            "rho",
            "Share of parameters kept, ρ",
            "0.1",
            Range::real(0.001, 1.0).log_slider(0.01, 1.0, 1.7783),
            "The size of the mask on which conflict is measured.",
        ),
        SettingSpec::choice(
            "motif",
            "Four sticky beads in a row",
            &[("shared", "Bring both penalties"), ("apart", "Bring only the first")],
            "Without a shared motif, one detector has little to teach the other.",
        ),
        number(
            "iterations",
            "Iterations",
            "80",
            Range::whole(1, 1000).slider(10.0, 200.0, 10.0),
            "Of PPO, each with three epochs.",
        ),
        number(
            "batch",
            "Chains in a batch",
            "128",
            Range::whole(2, 4096).log_slider(16.0, 1024.0, 2.0),
            "Fewer give noisier gradients.",
        ),
        number(
            "width",
            "Policy's width",
            "32",
            Range::whole(2, 256).log_slider(8.0, 128.0, 2.0),
            "Of both hidden layers.",
        ),
        number(
            "kl",
            "KL weight",
            "0.05",
            Range::real(0.0, 10.0).slider(0.0, 0.5, 0.01),
            "The pull towards uniform chains, which keeps them varied.",
        ),
    ];
    others.into_iter().chain(of_judges.map(|setting| setting.only_when("reward", &learned))).collect()
}
