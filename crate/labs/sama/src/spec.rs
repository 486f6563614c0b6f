//! The lab's declaration.

use safelab_experiment::{
    Better, FigureSpec, LabSpec, MethodSpec, MetricSpec, Paper, Preset, Range, SettingSpec, Timing,
};

const METHODS: [[&str; 3]; 9] = [
    ["sama", "SaMA", "Two layers of small blocks with a shuffle between them, every block its own."],
    ["lora", "LoRA", "The product of two thin matrices."],
    ["kronecker-sum", "Kronecker sum", "A sum of Kronecker products."],
    ["kronecker", "One Kronecker", "SaMA with every block tied to the others."],
    ["tied-l", "L tied", "SaMA with the blocks of its second layer tied."],
    ["tied-r", "R tied", "SaMA with the blocks of its first layer tied."],
    [
        "unshuffled",
        "No shuffle",
        "SaMA without the shuffle, which leaves ΔW block-diagonal. It needs n₁ = m₂.",
    ],
    ["full", "Full", "Every entry of ΔW is a parameter."],
    ["frozen", "Frozen", "ΔW stays zero."],
];
const RACE: &str = "task=race&methods=sama,lora,kronecker-sum,kronecker,full,frozen&seeds=8";

pub fn spec() -> LabSpec {
    LabSpec {
        id: "sama".into(),
        title: "SaMA adapters".into(),
        question: "Does a higher rank for the same parameters make a better adapter?".into(),
        caveat: "The adapter follows a third party's implementation of the paper. The synthetic matrices and the small digit reader are ours, and no language model is trained.".into(),
        paper: Paper { title: "SaMA: a Kronecker adapter with untied blocks".into(), url: Some("https://arxiv.org/abs/2611.04462".into()) },
        revision: 1,
        presets: vec![
            Preset::new("permutation", "Fit a permutation", ""),
            Preset::new("low-rank", "Fit a matrix of rank 4", "target=low-rank"),
            Preset::new("gaussian", "Fit noise", "target=gaussian"),
            Preset::new("shear", "Race on sheared digits", RACE),
            Preset::new("scramble", "Race on scrambled digits", &format!("{RACE}&shift=scramble")),
        ],
        methods: METHODS.map(|[id, name, help]| MethodSpec::new(id, name, help)).into(),
        settings: settings(),
        metrics: vec![
            MetricSpec::new("error", "Error", Better::Lower, "‖ΔW − T‖² over ‖T‖², for the target T.").tolerance(0.01, 1e-3),
            MetricSpec::new("floor", "Least possible error", Better::Lower, "The best that the family can do, from singular values."),
            MetricSpec::new("accuracy", "Test accuracy", Better::Higher, "On 397 shifted digits that nothing was trained or chosen on.").rate().tolerance(0.0, 0.01),
            MetricSpec::new("rank", "Rank", Better::Neither, "The singular values of ΔW above 10⁻⁵ of the largest."),
            MetricSpec::new("entropy_rank", "Entropy rank", Better::Neither, "exp(−Σ p ln p), where p is each singular value's share of their sum."),
            MetricSpec::new("parameters", "Parameters", Better::Lower, "The numbers that are trained."),
        ],
        claims: crate::claims::specs(),
        figures: figures(),
        data: Some("A weight update to fit, as an npy or CSV matrix; or a base and a tuned checkpoint, as safetensors with base or tuned in a name. Only the chosen layer is read.".into()),
        kernels: false,
        short: "steps=30&race_steps=10&rate=0.03".into(),
        explanation: [include_str!("../explanation.md"), safelab_digits::CREDIT].concat(),
        source: "crate/labs/sama/src/wiring.rs".into(),
    }
    .with_common_settings("sama,lora,kronecker-sum,kronecker", 4)
}

fn settings() -> Vec<SettingSpec> {
    let (number, choice) = (SettingSpec::number, SettingSpec::choice);
    let (blocks, ranks) = (
        || Range::whole(1, 32).log_slider(1.0, 8.0, 2.0),
        || Range::whole(1, 256).slider(1.0, 32.0, 1.0).or_auto(),
    );
    let targets = [
        ("permutation", "A permutation"),
        ("low-rank", "Rank 4"),
        ("gaussian", "Gaussian noise"),
        ("kronecker", "A Kronecker product"),
    ];
    vec![
        choice("task", "Task", &[("fit", "Fit a matrix"), ("race", "Adapt a digit reader")], "What ΔW is trained to do.").heavy("race"),
        choice("target", "Matrix", &targets, "The matrix to fit, drawn afresh for each seed.").only_when("task", &["fit"]).prominent(),
        choice("shift", "Shift", &[("shear", "Shear"), ("scramble", "Scramble the pixels")], "What has happened to the digits since the reader was trained.").only_when("task", &["race"]).prominent(),
        number("n1", "Blocks of R, n₁", "8", blocks(), "How many blocks the inputs are cut into. It must divide their number.").prominent(),
        number("m2", "Blocks of L, m₂", "8", blocks(), "How many blocks the outputs are cut into. It must divide their number.").prominent(),
        number("r", "LoRA's rank", "auto", ranks(), "Auto gives LoRA as many parameters as SaMA has."),
        number("terms", "Kronecker terms", "auto", ranks(), "Auto gives the sum as many parameters as SaMA has."),
        number("size", "Size", "64", Range::whole(4, 256).log_slider(16.0, 256.0, 2.0), "The rows and columns of the synthetic matrix.").only_when("task", &["fit"]),
        SettingSpec::new("layer", "Layer", "", safelab_experiment::Kind::Text, "For checkpoints: the end of a matrix's name, such as layer.5.ffn.lin1. Left empty, it is the first that is not an embedding.").only_when("task", &["fit"]),
        number("alpha", "Scale α", "1", Range::real(0.01, 100.0).log_slider(0.125, 8.0, 2.0), "SaMA's ΔW is multiplied by α·n₁^¼."),
        number("spread", "First size of R", "1", Range::real(0.0, 100.0).log_slider(0.001, 10.0, 10.0), "Multiplies the first, random R. L starts at zero, so at 0 nothing can be learned."),
        choice("optimiser", "Optimiser", &[("adam", "Adam"), ("sgd", "Gradient descent")], "How the factors are moved."),
        number("rate", "Learning rate", "auto", Range::real(1e-5, 10.0).log_slider(0.001, 1.0, 3.1623).or_auto(), "Auto is 0.01 for a fit. In the race, each method takes the best of 0.003, 0.01, 0.03 and 0.1 on 100 held-out digits."),
        number("steps", "Steps", "1500", Range::whole(1, 20_000).slider(100.0, 3000.0, 100.0), "Of the fit.").only_when("task", &["fit"]),
        number("race_steps", "Steps", "300", Range::whole(1, 5000).slider(50.0, 1000.0, 50.0), "Of adaptation, each on 64 digits.").only_when("task", &["race"]),
    ]
}

fn figures() -> Vec<FigureSpec> {
    vec![
        FigureSpec::new("wiring", Timing::Live, "One wiring, tied or untied", "A small adapter with random weights. Wires of one colour share a block of numbers. Tie the blocks, and watch ΔW start to repeat itself."),
        FigureSpec::new("learning", Timing::Report, "Learning", "Lines are means over seeds, and bands span the seeds. In a fit, each dashed line is the least error that the family allows."),
        FigureSpec::new("updates", Timing::Extra, "What each family learned", "The size of each entry of ΔW on the first seed, up to 64 rows and columns, and its singular values."),
        FigureSpec::new("budgets", Timing::Extra, "What a budget buys", "Each family at each size, with n₁ = m₂. Rank is measured on random factors. The error is the least possible on the first seed's matrix."),
        FigureSpec::new("invariance", Timing::Extra, "Other factors, same update", "After 30 steps of a fit, each unit's L is scaled up and its R down, or the reverse. ΔW does not move. Adam then starts afresh from there."),
        FigureSpec::new("mixing", Timing::Extra, "Mixing the units", "A rotation of the hidden units, undone on the other side, also leaves ΔW as it was. LoRA's factor is then still a LoRA factor. SaMA's has lost its blocks.").half(),
        FigureSpec::new("jacobian", Timing::Extra, "Directions that change nothing", "The singular values of ∂ΔW/∂factors at a random point, for a 16 × 16 update and 128 parameters. Each zero is an invariance.").half(),
    ]
}
