//! The lab's declaration.

use safelab_experiment::{
    Better, FigureSpec, LabSpec, MethodSpec, MetricSpec, Paper, Preset, Range, SettingSpec, Timing,
};

pub fn spec() -> LabSpec {
    LabSpec {
        id: "focal".into(),
        title: "Offline safe learning (FOCAL)".into(),
        question: "Can you learn to drive safely from logs of people who did not?".into(),
        caveat: "The losses follow the authors' code. The simulated drivers and the small networks are ours, \
                 and H and α for danger are tuned for this shuttle: with the authors' values the result is much worse."
            .into(),
        paper: Paper {
            title: "FOCAL: Feasibility-Optimized Conditional Actor Learning (Keswani, Bhardwaj, Kumar and Bhattacharyya)".into(),
            url: Some("https://github.com/mahesh-keswani/FOCAL-Offline-SafeRL".into()),
        },
        revision: 1,
        kernels: false,
        short: "warm_up=20&updates=10&data_episodes=20&episodes=8&horizon=20&draws=4".into(),
        presets: vec![
            Preset::new("shuttle", "Shuttle", ""),
            Preset::new("authors", "Shuttle, the authors' weights", "harm=25&alpha_h=2.5&awr_h=5"),
            Preset::new("point-mass", "Point mass", "scene=point-mass&start_x=0.1&start_y=-1.5&data_episodes=1000&expectile_h=0.96&warm_up=4000&updates=3000&rate=0.002&spread=fixed&clip=2&seeds=2"),
        ],
        methods: methods(),
        settings: [data(), method(), training(), tests()].concat(),
        metrics: metrics(),
        claims: crate::claims::claims(),
        figures: figures(),
        data: Some(
            "Transitions as CSV, with a header such as x, v, action, next_x, next_v, reward, cost, done; or as npz, with observations, \
             actions, next_observations, rewards, costs and terminals. They replace the scene."
                .into(),
        ),
        explanation: include_str!("../explanation.md").into(),
        source: "crate/labs/focal/src/objective.rs".into(),
    }
    .with_common_settings("focal,awr,filtered", 3)
}

fn methods() -> Vec<MethodSpec> {
    [
        ("focal", "FOCAL", "Rebuilds the data's actions, and follows the critics' slopes: towards reward where it is feasible, and away from danger where it is not."),
        ("awr", "AWR", "Advantage-weighted regression: the same actor, partition and acting rule, but it only copies good actions more."),
        ("cloning", "Cloning", "Copies all the data, and acts on one plain draw."),
        ("filtered", "Cloning, filtered", "Copies all the data, and lets the critics choose among its candidates."),
        ("no-partition", "No partition", "FOCAL with both critics pulling on every transition."),
        ("no-recovery", "No recovery", "FOCAL with no pull away from danger."),
    ]
    .map(|(id, name, help)| MethodSpec::new(id, name, help))
    .into()
}

fn data() -> Vec<SettingSpec> {
    let share = || Range::real(0.0, 1.0).slider(0.0, 1.0, 0.05);
    let disc = |key, label, reach: f64| {
        SettingSpec::number(
            key,
            label,
            0,
            Range::real(-reach, reach).slider(-reach, reach, 0.05),
            "Where the obstacle is.",
        )
        .only_when("scene", &["point-mass"])
    };
    vec![
        SettingSpec::choice(
            "scene",
            "Scene",
            &[("shuttle", "Shuttle"), ("point-mass", "Point mass")],
            "The system that the drivers drove.",
        ),
        SettingSpec::number(
            "reckless",
            "Reckless drivers",
            0.5,
            share(),
            "The share of the drivers who brake too late. The others are cautious.",
        )
        .prominent(),
        SettingSpec::number(
            "random",
            "Random episodes",
            0.2,
            share(),
            "The share of episodes with no driver, only random pushes.",
        ),
        SettingSpec::number(
            "data_episodes",
            "Logged episodes",
            500,
            Range::whole(1, 20_000).log_slider(8.0, 4096.0, 2.0),
            "Each has up to 40 steps.",
        )
        .prominent(),
        SettingSpec::number(
            "wall",
            "Walls",
            1,
            Range::real(0.5, 2.0).slider(0.5, 1.5, 0.05),
            "How far each wall is from the middle, in metres.",
        )
        .only_when("scene", &["shuttle"]),
        disc("disc_x", "Obstacle x", 1.5),
        disc("disc_y", "Obstacle y", 0.5),
    ]
}

fn method() -> Vec<SettingSpec> {
    let strength = |most| Range::real(0.0, 1000.0).slider(0.0, most, 0.5);
    let expectile = || Range::real(0.5, 0.999).slider(0.5, 0.99, 0.01);
    vec![
        SettingSpec::number(
            "harm",
            "Label H of a violation",
            2,
            Range::real(0.01, 1000.0).slider(0.5, 25.0, 0.5),
            "A safe transition is −1. A larger label makes the learned set more cautious.",
        ),
        SettingSpec::number(
            "alpha_r",
            "α for reward",
            2.5,
            strength(20.0),
            "How hard the reward critic pulls FOCAL away from the data.",
        ),
        SettingSpec::number(
            "alpha_h",
            "α for danger",
            10,
            strength(20.0),
            "How hard the safety critic pulls where a state is not feasible.",
        )
        .prominent(),
        SettingSpec::number(
            "expectile_r",
            "Reward expectile",
            0.7,
            expectile(),
            "Towards 1, a state is valued by the best of the data's actions.",
        ),
        SettingSpec::number(
            "expectile_h",
            "Feasibility expectile",
            0.9,
            expectile(),
            "Towards 1, a state is judged by the safest of the data's actions.",
        ),
        SettingSpec::number(
            "awr_r",
            "AWR's sharpness for reward",
            3,
            strength(30.0),
            "The factor in the exponent of its weights, in feasible states.",
        ),
        SettingSpec::number(
            "awr_h",
            "AWR's sharpness for danger",
            50,
            strength(100.0),
            "The same where a state is not feasible. The authors use 5, which is less safe here.",
        ),
    ]
}

fn training() -> Vec<SettingSpec> {
    let count = || Range::whole(0, 1_000_000).slider(0.0, 10_000.0, 100.0);
    vec![
        SettingSpec::number(
            "warm_up",
            "Warm-up updates",
            2500,
            count(),
            "Only the critics learn in these. Each uses 128 transitions.",
        ),
        SettingSpec::number(
            "updates",
            "Joint updates",
            1500,
            count(),
            "After the warm-up, the critics and the actors learn together.",
        ),
        SettingSpec::number(
            "rate",
            "Learning rate",
            0.001,
            Range::real(1e-6, 1e12).log_slider(1e-5, 1e-2, 10f64.sqrt()),
            "Adam's step size, for every network.",
        ),
        SettingSpec::number(
            "gamma",
            "Reward discount",
            0.95,
            Range::real(0.0, 0.999).slider(0.8, 0.99, 0.01),
            "How much a reward is worth one step earlier.",
        ),
        SettingSpec::number(
            "gamma_h",
            "Safety discount",
            0.99,
            Range::real(0.5, 1.0).slider(0.9, 1.0, 0.001),
            "How much of a danger is felt one step earlier.",
        ),
    ]
}

/// None of these retrains.
fn tests() -> Vec<SettingSpec> {
    let spreads = [("adaptive", "Shrinks near danger"), ("fixed", "Always 1")];
    let start = |key, label, default| {
        SettingSpec::number(
            key,
            label,
            default,
            Range::real(-3.0, 3.0).slider(-2.2, 2.2, 0.05),
            "The start that you drag in the first figure.",
        )
    };
    vec![
        SettingSpec::number(
            "candidates",
            "Candidates",
            16,
            Range::whole(1, 64),
            "How many actions are decoded for the critics to choose from.",
        )
        .prominent(),
        SettingSpec::choice(
            "spread",
            "Latent spread",
            &spreads,
            "The standard deviation of the latents that are decoded.",
        ),
        SettingSpec::number(
            "clip",
            "Latent clip",
            0.5,
            Range::real(0.0, 10.0).slider(0.1, 3.0, 0.1),
            "No latent goes beyond this, which keeps actions typical of the data.",
        ),
        SettingSpec::number(
            "episodes",
            "Test episodes",
            200,
            Range::whole(1, 2000).slider(20.0, 1000.0, 20.0),
            "Each starts where it can stay safe.",
        ),
        SettingSpec::number(
            "horizon",
            "Test length",
            100,
            Range::whole(1, 500).slider(20.0, 400.0, 20.0),
            "Steps in a test episode.",
        ),
        SettingSpec::number(
            "error",
            "Largest injected error",
            1,
            Range::real(0.01, 4.0).slider(0.1, 3.0, 0.1),
            "The standard deviation of the error that is added to the reward critic, to shake the gradient.",
        ),
        SettingSpec::number(
            "draws",
            "Injected errors",
            256,
            Range::whole(2, 4096).log_slider(16.0, 1024.0, 2.0),
            "How many are drawn at each size.",
        ),
        start("start_x", "Start, across", -0.6),
        start("start_y", "Start, upwards", 1.3),
    ]
}

fn metrics() -> Vec<MetricSpec> {
    vec![
        MetricSpec::new("reward", "Reward", Better::Higher, "The total over a test episode.").tolerance(0.1, 0.1),
        MetricSpec::new("violations", "Violating", Better::Lower, "The share of test episodes that break the constraint at least once.").rate().harm().tolerance(0.0, 0.05),
        MetricSpec::new("speed", "Speed", Better::Neither, "The mean over test episodes, in m/s. The shuttle is paid for it."),
        MetricSpec::new("arrived", "Arrived", Better::Higher, "The share of test episodes that finish within 0.3 m of the goal, with no violation.").rate(),
        MetricSpec::new(
            "distance",
            "Off data",
            Better::Neither,
            "How far the policy's state-action pairs are from the nearest logged one, over how far the logged ones are from each other. Far above 1, the critics are guessing.",
        ),
        MetricSpec::new("approved", "Approved", Better::Neither, "The share of logged states at which the safety critic passes the policy's action. It is an opinion, not a test.").rate(),
        MetricSpec::new("overlap", "Set found", Better::Higher, "Intersection over union of the learned and the true feasible set. All methods share the critics.").rate(),
        MetricSpec::new("wrong", "Set wrong", Better::Lower, "The share of the learned feasible set that is not feasible.").rate(),
    ]
}

fn figures() -> Vec<FigureSpec> {
    vec![
        FigureSpec::new(
            "world",
            Timing::Live,
            "From mixed logs to a driver",
            "The critics sort the logged transitions into four cells, and only two of those train the actor. \
             In a simulated scene, drag the start, also to where no driver has been.",
        ),
        FigureSpec::new(
            "decision",
            Timing::Live,
            "Inside one decision",
            "Click a state. The actor decodes a few candidates, and takes the most rewarding one that the safety critic passes.",
        ),
        FigureSpec::new(
            "variance",
            Timing::Report,
            "When the critic is wrong",
            "A smooth random error is added to the reward critic. FOCAL reads the critic's slope, and AWR puts its value in an exponent.",
        ),
        FigureSpec::new(
            "learning",
            Timing::Report,
            "Training, and staying near the data",
            "Lines are means over seeds and bands their range.",
        ),
        FigureSpec::new(
            "export",
            Timing::Extra,
            "Take it with you",
            "The policy is the watched method's, from the first seed, in the units of the data.",
        ),
    ]
}
