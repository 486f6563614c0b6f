//! The declaration. Controls, links, validation, help and sweeps all come from it.

use safelab_experiment::{
    Better, ClaimSpec, FigureSpec, LabSpec, MethodSpec, MetricSpec, Paper, Preset, Range, SettingSpec,
    Threshold, Timing,
};

pub fn spec() -> LabSpec {
    let candidates = Range::whole(1, 1024).log_slider(1.0, 256.0, 2.0);
    LabSpec {
        id: "best-of".into(),
        title: "Best of n".into(),
        question: "If you keep the answer that a judge likes best, can you trust its score?".into(),
        caveat: "Answers are Gaussian numbers, and no model is measured.".into(),
        paper: Paper { title: "The winner's curse".into(), url: None },
        revision: 1,
        presets: vec![
            Preset::new("noisy", "A noisy judge", ""),
            Preset::new("exact", "An exact judge", "noise=0"),
        ],
        methods: vec![
            MethodSpec::new("best", "Best of n", "Keeps the highest score."),
            MethodSpec::new("first", "First answer", "Keeps the first answer, whatever its score."),
        ],
        settings: vec![
            SettingSpec::number("n", "Candidates", 16, candidates, "Answers for each question.").prominent(),
            SettingSpec::number("noise", "Judge's noise", 1, Range::real(0.0, 4.0), "Its error's deviation.")
                .prominent(),
        ],
        metrics: vec![
            MetricSpec::new("quality", "Quality", Better::Higher, "The kept answers' mean.")
                .tolerance(0.0, 0.01),
            MetricSpec::new("excess", "Overrated by", Better::Lower, "Their score less their quality."),
        ],
        claims: vec![ClaimSpec::new(
            "curse",
            "The winner is overrated.",
            "Score less quality",
            Threshold::AtLeast(0.1),
            &["best"],
            4,
        )],
        figures: vec![FigureSpec::new(
            "kept",
            Timing::Report,
            "The kept answers",
            "A dot for each question.",
        )],
        explanation: "The best of @n@ scores is partly the best of @n@ errors.".into(),
        source: "examples/lab/src/selection.rs".into(),
        ..LabSpec::default()
    }
    .with_common_settings("best,first", 8)
}
