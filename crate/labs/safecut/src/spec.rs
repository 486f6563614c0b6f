//! The lab's declaration.

use safelab_experiment::{
    Better, FigureSpec, LabSpec, MethodSpec, MetricSpec, Paper, Preset, Range, SettingSpec, Timing,
};

const METHODS: [[&str; 3]; 10] = [
    ["safecut", "SafeCut", "Gated mutual correction, with the information and diversity terms."],
    ["ungated", "Ungated", "The same loss, with each model teaching the other at one half."],
    ["exchange", "Exchange only", "Gated mutual correction without the information and diversity terms."],
    [
        "exchange-ungated",
        "Exchange, ungated",
        "Exchange only, with each model teaching the other at one half.",
    ],
    ["exchange-inverted", "Exchange, inverted", "Exchange only, with the less reliable model teaching."],
    ["self", "Self-refinement", "The full loss, with the target as its own teacher and no peer."],
    ["one-way", "One-way", "The full loss, with a frozen peer that always teaches."],
    ["unadapted", "Unadapted", "No training: an audit of the two models as they came."],
    ["inverted", "Inverted", "The full loss, with the less reliable model teaching."],
    ["oracle", "Label oracle", "The full loss, with a gate that reads the true labels to see who is right."],
];

pub fn spec() -> LabSpec {
    let higher = |id, name, help| MetricSpec::new(id, name, Better::Higher, help);
    LabSpec {
        id: "safecut".into(),
        title: "SafeCut".into(),
        question: "With no labels, can two models tell which of them is right?".into(),
        caveat: "The method follows its authors' code. The digits are real and their shift is synthetic. The peer is a small PCA model, which stands in for broad pre-training such as CLIP's.".into(),
        paper: Paper { title: "SafeCut: mutual correction gated by the cut statistic".into(), url: Some("https://github.com/SeongJunLee-net/SafeCut_NIPS26".into()) },
        revision: 1,
        presets: vec![Preset::new("sheared", "Sheared digits", ""), Preset::new("weak-peer", "A peer with one example", "shots=1")],
        methods: METHODS.map(|[id, name, help]| MethodSpec::new(id, name, help)).into(),
        settings: [data_settings(), method_settings()].concat(),
        metrics: vec![
            higher("accuracy", "Target's accuracy", "After the last epoch, on the rows that it adapted to.").rate().tolerance(0.0, 0.02),
            higher("peer_accuracy", "Peer's accuracy", "The same for the peer.").rate(),
            higher("fused", "Fused", "The accuracy of g·q + (1 − g)·p, with the method's gate.").rate(),
            higher("averaged", "Averaged", "The accuracy of the plain mean of the two predictions.").rate(),
            higher("auroc", "Target's AUROC", "The chance that a right answer has a higher reliability than a wrong one."),
            higher("peer_auroc", "Peer's AUROC", "The same for the peer."),
            higher("signal", "Correction signal", "Where only one model is right, its weight as a teacher less the other's."),
            higher("fixed", "Errors fixed", "Rows that the target had wrong at first, and now has right."),
            MetricSpec::new("introduced", "Errors introduced", Better::Lower, "Rows that the target had right at first, and now has wrong."),
            MetricSpec::new("agreement", "Agreement", Better::Neither, "The share of rows on which the two models give the same class.").rate(),
            MetricSpec::new("closeness", "Closeness", Better::Neither, "The mean cosine from a row to its k nearest, in the target's features."),
        ],
        claims: crate::claims::specs(),
        figures: vec![
            FigureSpec::new("maps", Timing::Live, "Who teaches whom", "Each dot is a sample, coloured by that model's prediction and placed near its neighbours in that model's features. Red edges join neighbours with different predictions. Click a dot in either map."),
            FigureSpec::new("curves", Timing::Report, "Learning from each other", "Means over seeds, with a band for their spread. No method but the oracle sees a label, and the last epoch is the one that counts."),
            FigureSpec::new("gate", Timing::Report, "Does the gate pick the right teacher?", "The gate before adaptation, on the first seed. At 1 the peer teaches, and at 0 the target does.").half(),
            FigureSpec::new("repairs", Timing::Report, "What changed", "The target's answers against those it began with. A model that collapses onto a few classes has few cut edges, so watch the class counts too.").half(),
            FigureSpec::new("rows", Timing::Extra, "Row by row", "The rows on which the gate most doubts the target before adaptation, on the first seed. The download has every row."),
        ],
        data: Some("Audits, fuses and adapts two models from their outputs. Give CSV or npy files, or one npz, named features (or target_features and peer_features), target_predictions, peer_predictions and, if you have them, labels. For an audit alone, choose only the method Unadapted.".into()),
        kernels: true,
        short: "epochs=1".into(),
        explanation: [include_str!("../explanation.md"), safelab_digits::CREDIT].concat(),
        source: "crate/labs/safecut/src/cut.rs".into(),
    }
    .with_common_settings("safecut,ungated,exchange,exchange-ungated,exchange-inverted,self,one-way,unadapted", 5)
}

fn data_settings() -> Vec<SettingSpec> {
    let number = SettingSpec::number;
    let instances = [("digits", "Sheared digits"), ("clusters", "Synthetic clusters")];
    let digits = |setting: SettingSpec| setting.only_when("instance", &["digits"]);
    let clusters = |setting: SettingSpec| setting.only_when("instance", &["clusters"]);
    vec![
        SettingSpec::choice(
            "instance",
            "Data",
            &instances,
            "The clusters are for trying an audit at scale. Your own files replace either.",
        ),
        digits(
            number(
                "shear",
                "Shear",
                "0.4",
                Range::real(-1.0, 1.0).slider(0.0, 0.8, 0.05),
                "Pixels of slant for each row. The target was trained with none.",
            )
            .prominent(),
        ),
        digits(
            number(
                "noise",
                "Noise",
                "0.1",
                Range::real(0.0, 1.0).slider(0.0, 0.5, 0.05),
                "Its standard deviation on each pixel, where full ink is 1.",
            )
            .prominent(),
        ),
        digits(
            number(
                "shots",
                "Peer's examples",
                "3",
                Range::whole(1, 15),
                "Labelled images for each class, from which its class vectors start.",
            )
            .prominent(),
        ),
        clusters(number(
            "rows",
            "Rows",
            "2000",
            Range::whole(10, 200_000).log_slider(1000.0, 64_000.0, 2.0),
            "The search takes time as their square.",
        )),
        clusters(number(
            "features",
            "Features",
            "64",
            Range::whole(2, crate::upload::MOST_FEATURES as u32).log_slider(8.0, 1024.0, 2.0),
            "Both models share them.",
        )),
    ]
}

fn method_settings() -> Vec<SettingSpec> {
    let (number, choice, weight) =
        (SettingSpec::number, SettingSpec::choice, || Range::real(0.0, 10.0).slider(0.0, 3.0, 0.1));
    let scores = [("cut", "Cut ratio"), ("confidence", "Confidence"), ("z", "Classical z-score")];
    let edges = [("mutual", "Mutual, or else all"), ("strict", "Mutual only"), ("plain", "All k")];
    vec![
        number(
            "k",
            "Neighbours k",
            "20",
            Range::whole(1, 200).slider(2.0, 60.0, 1.0),
            "How many nearest neighbours each sample looks at.",
        )
        .prominent(),
        number(
            "beta",
            "Sharpness β",
            "6",
            Range::real(0.0, 100.0).slider(0.0, 20.0, 0.5),
            "At 0 the gate is always one half.",
        )
        .prominent(),
        choice(
            "score",
            "Reliability",
            &scores,
            "What the gate compares. SafeCut uses the cut ratio; confidence is the largest probability.",
        )
        .prominent(),
        number(
            "tau",
            "Temperature τ",
            "0.1",
            Range::real(1e-4, 100.0).log_slider(0.0125, 1.6, 2.0),
            "A small one gives nearly all the weight to the nearest neighbour.",
        ),
        choice(
            "edges",
            "Edges",
            &edges,
            "With mutual edges only, a sample that has none gets a reliability of 0.1.",
        ),
        choice(
            "smoothing",
            "Smoothing",
            &[("on", "On"), ("off", "Off")],
            "Whether reliability is averaged over the epochs.",
        ),
        number(
            "information",
            "Information λ_I",
            "1.3",
            weight(),
            "Rewards mutual information between the two models' classes.",
        ),
        number("diversity", "Diversity λ_d", "0.5", weight(), "Rewards using all the classes evenly."),
        number(
            "temporal",
            "Steadiness λ_t",
            "1",
            weight(),
            "Holds a model to its last prediction where it is the teacher.",
        ),
        number(
            "epochs",
            "Epochs",
            "30",
            Range::whole(1, 300).slider(1.0, 60.0, 1.0),
            "Passes over the unlabelled rows, in batches of 100.",
        ),
    ]
}
