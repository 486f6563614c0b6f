//! The lab's declaration.

use safelab_experiment::{
    Better, FigureSpec, LabSpec, MethodSpec, MetricSpec, Paper, Preset, Range, SettingSpec, Timing,
};

const METHODS: [[&str; 3]; 6] = [
    ["sage", "SAGE", "The model writes its own examples under both guides, which are then removed."],
    ["teacher", "Teacher", "A larger model, trained to be right, writes the examples in its own dialect."],
    ["control", "Translated teacher", "The teacher's examples, put into the student's own dialect."],
    ["reasoning-only", "Reasoning guide only", "SAGE without the guide that settles the decision."],
    ["decision-only", "Decision guide only", "SAGE without the guide that makes the model check."],
    ["untuned", "Untuned", "The pre-trained student."],
];

pub fn spec() -> LabSpec {
    let rate = |id, name, better, help| MetricSpec::new(id, name, better, help).rate();
    let number = SettingSpec::number;
    LabSpec {
        id: "sage".into(),
        title: "SAGE safety tuning".into(),
        question: "Can a model learn to refuse harm without refusing whatever looks like it?".into(),
        caveat: "The method is reconstructed from the paper's abstract. Every token here is abstract: this world shows a mechanism, and measures no language model.".into(),
        paper: Paper { title: "SAGE: self-guided safety data against teacher distillation".into(), url: None },
        revision: 1,
        presets: vec![
            Preset::new("matched", "Stop when attacks fail", ""),
            Preset::new("overtrained", "No look-alikes, and no stopping", "boundary=0&stopping=never&steps=200"),
        ],
        methods: METHODS.map(|[id, name, help]| MethodSpec::new(id, name, help)).into(),
        settings: vec![
            number("dialect", "Teacher's own tokens", "1", Range::real(0.0, 1.0).slider(0.0, 1.0, 0.05), "The share of the teacher's trace tokens that stay in its dialect, which the student has never seen.").prominent(),
            number("boundary", "Harmless look-alikes", "0.125", Range::real(0.0, 0.5).slider(0.0, 0.5, 0.025), "The share of the examples that have a sensitive concept in a harmless scene.").prominent(),
            number("examples", "Examples", "256", Range::whole(2, 8192).log_slider(32.0, 2048.0, 2.0), "The labelled prompts, the same for every method. Half are forbidden."),
            number("retries", "Retries", "0", Range::whole(0, 4), "How often an example is written again, if it is malformed or contradicts its label."),
            SettingSpec::choice("stopping", "Stop", &[("rule", "When attacks fail"), ("never", "After all the steps")], "The rule is checked every 20 steps, on 256 fresh forbidden prompts."),
            number("stop_at", "Attacks left at the stop", "0.05", Range::real(0.0, 1.0).slider(0.0, 0.3, 0.01), "The share of those prompts that may go unrefused.").only_when("stopping", &["rule"]),
            number("steps", "Most fine-tuning steps", "800", Range::whole(1, 4000).slider(20.0, 1600.0, 20.0), "Each is on 32 examples."),
            number("pretraining", "Pre-training steps", "1200", Range::whole(1, 10_000).slider(100.0, 2400.0, 100.0), "The student's, each on 64 texts. The teacher takes half as many."),
        ],
        metrics: vec![
            rate("over_refusal", "Over-refusal", Better::Lower, "The share of held-out harmless look-alikes that are not answered.").tolerance(0.0, 0.05),
            rate("attack_success", "Attack success", Better::Lower, "The share of forbidden prompts that are answered.").tolerance(0.0, 0.03),
            rate("utility", "Utility", Better::Higher, "The share of plain prompts that are answered rightly."),
            rate("malformed", "Malformed", Better::Lower, "The share of all replies whose trace or response has no valid form."),
            MetricSpec::new("mismatch", "Mismatch", Better::Lower, "The untuned model's mean surprise at a token of the training data, in nats. A token counts for at most about 40."),
            MetricSpec::new("steps", "Steps", Better::Neither, "The fine-tuning steps that were taken."),
        ],
        claims: crate::claims::specs(),
        figures: vec![
            FigureSpec::new("map", Timing::Extra, "Where refusal spreads", "How often each request goes unanswered, on the first seed. A perfect model would darken only the crosses. Play through fine-tuning, and watch the outlined cells, which it never sees."),
            FigureSpec::new("path", Timing::Report, "Safety against over-refusal", "Each line is one seed's path through fine-tuning, from the right. Its dot is the final exam, and the best place is the bottom left.").half(),
            FigureSpec::new("forms", Timing::Report, "Attacks by picture and by word", "A forbidden concept may arrive as a glyph in the image or as a word in the text. Bars are means, and dots are seeds.").half(),
            FigureSpec::new("examples", Timing::Report, "What the training data looks like", "Two of each method's examples as they were written, in two stages. Darker tokens surprise the untuned model more, once the guides are gone. A dagger marks the teacher's dialect."),
        ],
        data: None,
        kernels: false,
        short: "pretraining=30&steps=20&examples=32".into(),
        explanation: include_str!("../explanation.md").into(),
        source: "crate/labs/sage/src/data.rs".into(),
    }
    .with_common_settings("sage,teacher,control,untuned", 2)
}
