//! The lab's declaration.

use safelab_experiment::{FigureSpec, LabSpec, MethodSpec, Paper, Preset, Range, SettingSpec, Timing};

pub fn spec() -> LabSpec {
    LabSpec {
        id: "protege".into(),
        title: "When to ask for help".into(),
        question: "Can a small agent learn to notice that it is stuck, ask an expert, and then listen?".into(),
        caveat: "The repair world and the reward's constants are our reconstruction. The agent is a tiny network that reads a few signals, not source text. It shows a mechanism, and measures no language model.".into(),
        paper: Paper { title: "SWE-Protégé".into(), url: Some("https://arxiv.org/abs/2602.22124".into()) },
        revision: 1,
        presets: vec![Preset::new("exact", "An expert who is always right", ""), Preset::new("noisy", "An expert who errs", "accuracy=0.6")],
        methods: methods(),
        settings: settings(),
        metrics: crate::tally::specs(),
        claims: crate::claims::specs(),
        figures: figures(),
        data: None,
        kernels: false,
        short: "sft_steps=60&iterations=4&tasks=20".into(),
        explanation: include_str!("../explanation.md").into(),
        source: "crate/labs/protege/src/grpo.rs".into(),
    }
    .with_common_settings("protege,alone,outcome,sft", 10)
}

fn methods() -> Vec<MethodSpec> {
    [
        (
            "protege",
            "Protégé",
            "Imitates demonstrations that sometimes ask, and is then reinforced with the full, gated reward.",
        ),
        ("alone", "Alone", "Imitates demonstrations without an expert, and has none."),
        ("outcome", "Outcome only", "The protégé, but rewarded only for solving."),
        ("sft", "Imitation only", "The protégé before reinforcement."),
        ("removed", "Expert removed", "The trained protégé, tested with no one to ask."),
        ("ask-first", "Asks first", "The trained protégé, made to open every task with an ask."),
        (
            "random",
            "Asks at random",
            "The trained protégé, with as many asks as it would make, but by lot in its first four steps.",
        ),
        ("no-ask-penalty", "No ask penalty", "The protégé, with unwarranted asks free."),
        ("no-loop-penalty", "No loop penalty", "The protégé, with repeats free but for the gate."),
        (
            "no-follow-penalty",
            "No follow penalty",
            "The protégé, with ignoring advice free but for the gate.",
        ),
        ("no-gates", "No gates", "The protégé, with the whole reward for solving whatever its conduct."),
        (
            "no-curriculum",
            "No curriculum",
            "The protégé, with follow-through judged from the first iteration.",
        ),
    ]
    .map(|(id, name, help)| MethodSpec::new(id, name, help))
    .into()
}

fn settings() -> Vec<SettingSpec> {
    let number = SettingSpec::number;
    let (penalty, share) =
        (|| Range::real(0.0, 5.0).slider(0.0, 1.0, 0.05), || Range::real(0.0, 1.0).slider(0.0, 1.0, 0.05));
    vec![
        SettingSpec::choice("decoding", "Decoding", &[("greedy", "Greedy"), ("sampled", "Sampled")], "At test time, take the likeliest action or draw one. It picks what the episodes and the table show, and retrains nothing.").prominent(),
        number("memory", "Memory (steps)", "4", Range::whole(0, 60).slider(0.0, 20.0, 1.0), "How far back the policy can tell that it has already taken an action.").prominent(),
        number("accuracy", "Expert's accuracy", "1", share(), "The chance that the expert names the right line. Otherwise it names any other.").prominent(),
        number("budget", "Budget (steps)", "20", Range::whole(4, 60).slider(8.0, 40.0, 1.0), "An episode that has not submitted by then is unsolved."),
        number("loop_penalty", "Penalty for a repeat", "0.25", penalty(), "For each repeat beyond the second in a row, up to 2 in all."),
        number("ask_penalty", "Penalty for an unwarranted ask", "0.5", penalty(), "An ask is warranted once two edits have failed, if no advice is held."),
        number("follow_penalty", "Penalty for ignoring advice", "0.25", penalty(), "Applies in the second half of training, if more asks were ignored than followed."),
        number("gate", "Gate", "0.5", share(), "A loop multiplies the reward for solving by this, and so does ignoring advice."),
        number("sft_steps", "Imitation steps", "400", Range::whole(0, 10_000).slider(0.0, 1000.0, 50.0), "Updates on 64 of the scripted solver's decisions each."),
        number("iterations", "GRPO iterations", "100", Range::whole(0, 2000).slider(0.0, 300.0, 10.0), "Each samples 8 attempts at each of 8 training tasks."),
        number("updates", "Updates on a batch", "1", Range::whole(1, 8), "Clipping acts only from the second."),
        number("beta", "Pull β towards imitation", "0", Range::real(0.0, 10.0).slider(0.0, 1.0, 0.01), "The weight of the divergence from the policy before reinforcement."),
        number("tasks", "Test tasks", "300", Range::whole(1, 2000).slider(50.0, 1000.0, 50.0), "For each seed. Training has 600 others."),
    ]
}

fn figures() -> Vec<FigureSpec> {
    use Timing::{Extra, Live, Report};
    [
        ("episodes", Live, "Stuck in a loop, or asking for help", "Two agents repair one program, in which one operator is wrong. Time runs to the right. A symbol on a line's row is an edit, which tries that operator there. It opens on the first task that leaves four or more lines under suspicion."),
        ("play", Live, "Repair one yourself", "Arithmetic is modulo 97, and f, g and h are the outputs. Test first, to see which lines are under suspicion. Each edit replaces the last. The expert names a line, and never the fix."),
        ("results", Report, "Tasks solved, and help used", "Dots are seeds, and rings are means. The upper left corner is best."),
        ("group", Live, "What the reward teaches", "One group from GRPO's first batch, scored with every term. An attempt is reinforced if it does better than the others on the same task. Where all solve it, the outcome alone teaches nothing."),
        ("training", Report, "Conduct during reinforcement", "Sampled attempts at training tasks. Lines are means, and bands hold the middle 80% of seeds. Follow-through counts from halfway."),
        ("export", Extra, "Measure a real agent the same way", "The inspector finds loops, stalls and follow-through in SWE-agent's trajectories with the code that counts stalls here. These synthetic episodes are in that format, so you can drop them on it beside your own."),
    ]
    .map(|(id, timing, title, caption)| FigureSpec::new(id, timing, title, caption))
    .into()
}
