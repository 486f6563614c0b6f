//! The lab's declaration.

use safelab_experiment::{
    Better, FigureSpec, Kind, LabSpec, MethodSpec, MetricSpec, Paper, Preset, Range, SettingSpec, Timing,
};

const METHODS: [[&str; 3]; 6] = [
    ["descent", "Descent", "Plain gradient descent on a linear encoder."],
    ["large", "Large start", "The same from weights of size 0.1, which blurs the steps."],
    ["narrow", "One dimension", "An encoder with room for one feature."],
    ["whitened", "Whitened", "On inputs that are rescaled so that every strong direction has eigenvalue 1."],
    [
        "redrawn",
        "Sign redrawn",
        "Each view draws the first feature's sign afresh, so the views no longer share it.",
    ],
    [
        "deep",
        "Three layers",
        "A leaky-ReLU encoder on the same loss, with 64 pairs of views and a random start.",
    ],
];
const DIGITS: &str = "instance=digits&init=random&start=0.0001&steps=2500&methods=descent,redrawn";

pub fn spec() -> LabSpec {
    let time = |id, name, help| MetricSpec::new(id, name, Better::Neither, help).tolerance(0.01, 0.0);
    LabSpec {
        id: "ssl-bias".into(),
        title: "Eigenvalue bias".into(),
        question: "Why does a model learn the background before the object?".into(),
        caveat: "The loss and its closed form follow an earlier manuscript with a matching abstract. The images are tiny, and their borders, stickers and patterns are synthetic.".into(),
        paper: Paper { title: "Eigenvalue bias in self-supervised learning: extent and amplitude".into(), url: None },
        revision: 1,
        presets: vec![
            Preset::new("extent", "A block and a patch", ""),
            Preset::new("amplitude", "Two waves", "instance=amplitude"),
            Preset::new("shortcut", "Digits in a border", DIGITS),
            Preset::new("sticker", "Digits with a sticker", &format!("{DIGITS}&border=0&sticker=2")),
        ],
        methods: METHODS.map(|[id, name, help]| MethodSpec::new(id, name, help)).into(),
        settings: [image_settings(), training_settings()].concat(),
        metrics: vec![
            MetricSpec::new("loss", "Final loss", Better::Lower, "‖C − I‖² at the last step. Each dimension that has learned nothing adds 1.").tolerance(0.01, 1e-3),
            time("first_time", "First feature's time", "When ‖W e‖² passes ½ for the block, the first wave, the border or the sticker. Time is the rate times the step."),
            time("second_time", "Second feature's time", "The same for the patch, the second wave or the digit."),
            MetricSpec::new("timing_error", "Timing error", Better::Lower, "The largest gap between a step's time and the closed form's.").rate(),
            MetricSpec::new("subspace", "Subspace alignment", Better::Higher, "How much of Γ's leading eigenvectors the encoder spans at the end."),
            MetricSpec::new("probe", "Probe accuracy", Better::Higher, "A ridge probe's accuracy at the end, on 80 held-out digits.").rate(),
        ],
        claims: crate::claims::specs(),
        figures: vec![
            FigureSpec::new("image", Timing::Live, "What the encoder sees", "Blue is positive and orange negative. With a block and a patch, paint the patch larger, and predict which of them will be learned first.").half(),
            FigureSpec::new("staircase", Timing::Report, "One feature at a time", "The first method on the first seed. Solid lines are gradient descent, and dashed ones the closed form.").half(),
            FigureSpec::new("features", Timing::Report, "When each feature is learned", "Means over seeds, with a band for their spread. A feature is fully learned at 1."),
            FigureSpec::new("inside", Timing::Extra, "Inside the encoder", "Play through training. The embedding opens from a point to a line, and then to a plane."),
            FigureSpec::new("spectrum", Timing::Extra, "What the two views share", "The leading eigenvectors of Γ as images, and its eigenvalues. They alone set the order."),
            FigureSpec::new("map", Timing::Report, "Which feature wins", "Each cell is a run of its own from a random start, with a patch of that size and strength against a block of nine pixels."),
        ],
        data: None,
        kernels: true,
        short: "steps=200".into(),
        explanation: [include_str!("../explanation.md"), safelab_digits::CREDIT].concat(),
        source: "crate/labs/ssl-bias/src/barlow.rs".into(),
    }
    .with_common_settings("descent,whitened,deep", 5)
}

fn image_settings() -> Vec<SettingSpec> {
    let (number, strength) = (SettingSpec::number, |top| Range::real(0.0, 10.0).slider(0.0, top, 0.05));
    let (frequency, share) = (|| Range::whole(1, 15), || Range::real(0.0, 1.0).slider(0.0, 1.0, 0.05));
    let extent = vec![
        number("amplitude", "Patch's amplitude", "1", strength(4.0), "The block's is 1.").prominent(),
        number(
            "extent",
            "Block's pixels",
            "9",
            Range::whole(1, 49),
            "How much of the image the block covers.",
        )
        .prominent(),
        SettingSpec::new(
            "patch",
            "Patch",
            "",
            Kind::Text,
            "Your strokes, as the page writes them. Clear this to start again.",
        ),
    ];
    let amplitude = vec![
        number("c1", "First wave's amplitude", "1", strength(2.0), "Its eigenvalue is 16 times the square.")
            .prominent(),
        number(
            "c2",
            "Second wave's amplitude",
            "0.5",
            strength(2.0),
            "Its eigenvalue is 16 times the square.",
        )
        .prominent(),
        number("k1", "First wave's frequency", "2", frequency(), "Periods over the 32 pixels.").prominent(),
        number(
            "k2",
            "Second wave's frequency",
            "7",
            frequency(),
            "Two waves of one frequency are one feature.",
        )
        .prominent(),
    ];
    let digits = vec![
        number(
            "object",
            "Digit's amplitude",
            "1",
            strength(3.0),
            "The value of a pixel that is full of ink.",
        )
        .prominent(),
        number("border", "Border's amplitude", "0.25", strength(0.5), "The size of each of its 192 pixels.")
            .prominent(),
        number("sticker", "Sticker's intensity", "0", strength(4.0), "At 0 there is none.").prominent(),
        number(
            "agreement",
            "Border's agreement",
            "0.7",
            share(),
            "The share of images in which its sign matches the class.",
        ),
        number(
            "sticker_pixels",
            "Sticker's pixels",
            "4",
            Range::whole(1, 64),
            "They lie in the top left of the border.",
        ),
        number(
            "sticker_share",
            "Images with a sticker",
            "0.5",
            share(),
            "They are picked at random, whatever their class.",
        ),
    ];
    let instances =
        [("extent", "A block and a patch"), ("amplitude", "Two waves"), ("digits", "Zeros and ones")];
    let groups = [extent, amplitude, digits].into_iter().zip(instances);
    let conditional = groups.flat_map(|(group, (id, _))| {
        group.into_iter().map(move |setting| setting.only_when("instance", &[id]))
    });
    [SettingSpec::choice("instance", "Images", &instances, "What the encoder is trained on.").heavy("digits")]
        .into_iter()
        .chain(conditional)
        .collect()
}

fn training_settings() -> Vec<SettingSpec> {
    let (number, choice) = (SettingSpec::number, SettingSpec::choice);
    vec![
        number(
            "dimensions",
            "Dimensions",
            "2",
            Range::whole(1, 8),
            "Of the embedding. Each can hold one feature.",
        ),
        choice(
            "init",
            "Start",
            &[("aligned", "Aligned with Γ"), ("random", "Random")],
            "The closed form is exact from an aligned start, and close from a small random one.",
        ),
        number(
            "start",
            "Size of the start",
            "0.001",
            Range::real(1e-6, 1.0).log_slider(1e-5, 0.1, 10.0),
            "A smaller one gives sharper steps.",
        ),
        number(
            "rate",
            "Learning rate η",
            "0.001",
            Range::real(1e-5, 1.0).log_slider(0.000125, 0.032, 2.0),
            "Descent is stable only under 1/4γ, for the largest eigenvalue γ.",
        ),
        number(
            "steps",
            "Steps",
            "3000",
            Range::whole(1, 50_000).slider(500.0, 10_000.0, 500.0),
            "Of gradient descent.",
        ),
        choice(
            "covariance",
            "Γ",
            &[("exact", "Exact"), ("sampled", "From sampled pairs")],
            "A sampled Γ has small eigenvalues of both signs, which spare dimensions learn in the end.",
        ),
        number(
            "pairs",
            "Pairs of views",
            "2000",
            Range::whole(4, 20_000).log_slider(50.0, 12_800.0, 2.0),
            "Drawn once.",
        )
        .only_when("covariance", &["sampled"]),
        number(
            "noise",
            "Noise in a view",
            "0.1",
            Range::real(0.0, 5.0).slider(0.0, 1.0, 0.05),
            "On each pixel. It averages out of an exact Γ.",
        ),
    ]
}
