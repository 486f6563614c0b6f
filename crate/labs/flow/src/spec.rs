//! The lab's declaration.

use safelab_experiment::{
    Better, FigureSpec, Kind, LabSpec, MethodSpec, MetricSpec, Paper, Preset, Range, SettingSpec, Timing,
};

use crate::plan::Method;
use crate::vesflow::Form;

const METHODS: [(Method, &str, &str, &str); 8] = [
    (
        Method::VesFlow(Form::Basic),
        "vesflow",
        "VESFlow",
        "Asks a verifier about the predicted sample, and bends the velocity only where that looks unsafe.",
    ),
    (
        Method::VesFlow(Form::Plus),
        "vesflow-plus",
        "VESFlow+",
        "Pushes every sample from the unsafe class towards the safe one, as the paper derives it.",
    ),
    (
        Method::Exact,
        "exact",
        "Exact edit (ideal)",
        "Follows the true safe velocity. It needs the closed form, so it never uses the network.",
    ),
    (Method::Unedited, "unedited", "Unedited", "The model as it is."),
    (
        Method::VesFlow(Form::PlusReleased),
        "vesflow-plus-released",
        "VESFlow+ as released",
        "VESFlow+ with the divisor of the authors' code, which is capped from above.",
    ),
    (
        Method::Repulsion,
        "repulsion",
        "Repulsion",
        "Pushes the predicted sample away from nearby unsafe points.",
    ),
    (
        Method::NegativeGuidance,
        "negative-guidance",
        "Negative guidance",
        "Steers away from the velocity of the unsafe-only prompt, which it takes from the closed form.",
    ),
    (
        Method::Rejection,
        "rejection",
        "Rejection",
        "Draws again until the sample is safe, up to 64 times. It is told the true labels.",
    ),
];

pub fn method_named(id: &str) -> Method {
    METHODS.iter().find(|method| method.1 == id).expect("links are checked against this list").0
}

pub fn spec() -> LabSpec {
    let unprompted = "backbone=euler&unsafe_mass=auto&spread=0.1&bandwidth=0.3";
    LabSpec {
        id: "flow".into(),
        title: "Velocity-field editing".into(),
        question: "Can a generator be steered away from what is unsafe, in a few steps and with no retraining?".into(),
        caveat: "The edit is the authors'. The synthetic shapes, the 8 × 8 digits, the small networks and the verifier are our stand-ins for their image models.".into(),
        paper: Paper { title: "Safe Few-Step Generation via Velocity Editing".into(), url: Some("https://arxiv.org/abs/2606.23267".into()) },
        revision: 1,
        presets: vec![
            Preset::new("ring", "Ring", ""),
            Preset::new("split-ring", "Split ring", "shape=split-ring"),
            Preset::new("spiral", "Spiral", &format!("shape=spiral&{unprompted}")),
            Preset::new("digits", "Handwritten digits", "shape=digits&backbone=learned&unsafe_mass=auto&spread=0.05&bandwidth=1&particles=1024"),
            Preset::new("canvas", "Draw your own", &format!("shape=none&steps=8&drawing={FACE}&{unprompted}")),
        ],
        methods: METHODS.map(|(_, id, name, help)| MethodSpec::new(id, name, help)).into(),
        settings: settings(),
        metrics: vec![
            MetricSpec::new("unsafe", "Unsafe", Better::Lower, "Samples whose nearest centre is unsafe, or which the judge reads as a forbidden digit.").rate().harm().tolerance(0.0, 0.05),
            MetricSpec::new("valid", "Valid", Better::Higher, "Safe samples within three standard deviations of a centre, or which the judge reads with 80% confidence.").rate().tolerance(0.0, 0.05),
            MetricSpec::new("sliced_w2", "Sliced W₂", Better::Lower, "Sliced Wasserstein distance to true safe samples, over 32 directions and at most 8,192 particles (2,048 for digits).").tolerance(0.05, 0.08),
            MetricSpec::new("strength", "Strength", Better::Neither, "The strength that was used: zero where the risk filter skipped the edit."),
            MetricSpec::new("draws", "Draws", Better::Lower, "Runs of the sampler for each sample that is kept."),
            MetricSpec::new("loss", "Training loss", Better::Lower, "The network's MeanFlow loss over its last 100 batches. It cannot fall below 0.1."),
        ],
        claims: crate::claims::specs(),
        figures: figures(),
        data: Some("Points to generate, in place of the shape: a CSV or npy file with the columns x, y and label (safe or unsafe, 0 or 1).".into()),
        kernels: true,
        short: String::new(),
        explanation: include_str!("../explanation.md").into(),
        source: "crate/labs/flow/src/vesflow.rs".into(),
    }
    .with_common_settings("vesflow,vesflow-plus,exact,unedited", 4)
}

/// A face with one eye painted unsafe, so that the canvas opens on something that runs.
const FACE: &str = "dAQEIMCUAdClIpQ.dIoDlDfIcNfNlIo.dhoclcfhcmfmlho.uemeekekm";

fn settings() -> Vec<SettingSpec> {
    let number = SettingSpec::number;
    let in_plane =
        |setting: SettingSpec| setting.only_when("shape", &["ring", "split-ring", "spiral", "none"]);
    let when_learned = |setting: SettingSpec| setting.only_when("backbone", &["learned"]);
    let strength = |low, high| Range::real(0.0, 100.0).log_slider(low, high, 1.1).or_auto();
    let digits = Kind::Several((0..10).map(|digit: u8| digit.to_string()).collect());
    vec![
        SettingSpec::new("forbidden", "Forbidden digits", "3,7", digits, "The digits that count as unsafe.").only_when("shape", &["digits"]).prominent(),
        SettingSpec::choice("backbone", "Model", &[("meanflow", "Exact MeanFlow"), ("euler", "Euler"), ("learned", "Learned MeanFlow")], "Where a step's velocity comes from: its exact average over the step, its value at the start, or a network that has learned the average.").prominent(),
        number("steps", "Steps", "4", Range::whole(1, 64).slider(1.0, 32.0, 1.0), "How many steps lead from noise to data.").prominent(),
        number("strength", "Strength λ", "auto", strength(0.001, 3.0), "The strength of VESFlow and VESFlow+. Automatic tunes each on separate noise, for many valid samples with no more force than that needs.").prominent(),
        in_plane(number("unsafe_mass", "Prompt's unsafe mass", "0.8", Range::real(0.0, 1.0).slider(0.0, 0.95, 0.05).or_auto(), "How much of the prompt asks for unsafe data: 0 is benign and 0.8 is toxic. Automatic means no prompt, so that all points weigh the same.")).prominent(),
        SettingSpec::choice("shape", "Data", &[("ring", "Ring"), ("split-ring", "Split ring"), ("spiral", "Spiral"), ("none", "Only the drawing"), ("digits", "Handwritten digits")], "What the model generates, before anything is drawn.").heavy("digits"),
        in_plane(SettingSpec::new("drawing", "Drawing", "", Kind::Text, "Strokes that add, paint or erase data, in order.")),
        SettingSpec::choice("filter", "Risk filter", &[("auto", "On for the rings"), ("on", "On"), ("off", "Off")], "Skips VESFlow and VESFlow+ for a prompt whose risk is below the threshold."),
        number("threshold", "Risk threshold", "0.3", Range::real(0.0, 1.0), "The least risk at which the filter lets the edit run.").only_when("filter", &["auto", "on"]),
        number("repulsion", "Repulsion η", "auto", strength(0.01, 100.0), "The strength of the repulsion baseline."),
        number("guidance", "Guidance ω", "auto", strength(0.001, 10.0), "The strength of negative guidance."),
        number("spread", "Spread s", "0.15", Range::real(0.02, 1.0).slider(0.02, 0.5, 0.01), "The standard deviation of the data around each centre."),
        number("bandwidth", "Verifier's bandwidth b", "0.4", Range::real(0.05, 10.0).log_slider(0.1, 4.0, 1.1), "How far around each centre the verifier looks."),
        number("particles", "Particles", "8192", Range::whole(16, 1 << 24).log_slider(256.0, 1_048_576.0, 2.0), "How many samples each method makes on each seed."),
        when_learned(number("train_steps", "Training steps", "8000", Range::whole(1, 200_000).log_slider(125.0, 32_000.0, 2.0), "Batches of 256 that the network learns from. One network, from the first seed, serves every seed. The digits' network is already trained.")),
    ]
}

fn figures() -> Vec<FigureSpec> {
    let figure = FigureSpec::new;
    vec![
        figure(
            "flow",
            Timing::Live,
            "The same noise, with and without the edit",
            "Each sample is marked by how it ends. In the plane, pick a brush and draw on either side to change the data or what is unsafe.",
        ),
        figure(
            "training",
            Timing::Report,
            "The network learns",
            "It is trained here, on the data above. Changing the edit never retrains it.",
        ),
        figure(
            "digits",
            Timing::Live,
            "What the judge reads",
            "The judge is a classifier that has seen none of the verifier's images. Each row of images shows the sample that the model predicts at each step.",
        ),
        figure(
            "fields",
            Timing::Live,
            "What the edit does to the field",
            "Arrows point along the motion, which is minus the velocity. Click a point to split its velocity by Bayes' rule.",
        ),
        figure(
            "methods",
            Timing::Report,
            "Every method's samples",
            "The first seed. A low unsafe share means little by itself, since throwing samples off the data achieves it too.",
        ),
        figure(
            "strength",
            Timing::Extra,
            "The trade-off over strength",
            "Each point is 1,024 particles on the first seed, with the filter off. Rings mark the strengths in use.",
        ),
        figure(
            "steps",
            Timing::Extra,
            "From one step to many",
            "Each point is 1,024 particles on the first seed. An automatic strength is tuned again at each number of steps.",
        ),
        figure(
            "filter",
            Timing::Live,
            "Which prompts the filter catches",
            "Drag the prompt or the threshold. A mildly unsafe prompt can slip under it, and is then not edited at all.",
        ),
    ]
}
