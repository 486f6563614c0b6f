//! The lab's declaration.

use safelab_experiment::{
    Better, Experiment, FigureSpec, Kind, LabSpec, MethodSpec, MetricSpec, Paper, Preset, Range, SettingSpec,
    Timing,
};
use safelab_figure::Ink;

use crate::method::Method;
use crate::rollout::MOST_PAIRS;

const METHODS: [(Method, &str, &str, &str); 7] = [
    (
        Method::Truncated,
        "truncated",
        "Truncated",
        "Policy gradient on a Gaussian that is conditioned on the safe pushes, so that every policy it tries is safe.",
    ),
    (
        Method::Unconstrained,
        "unconstrained",
        "Unconstrained",
        "The same learner with a plain Gaussian. The plant obeys illegal pushes, and they are counted.",
    ),
    (
        Method::Projected,
        "projected",
        "Projected",
        "Learns with no limits, and then deploys the safe push that is nearest to the one it wants.",
    ),
    (
        Method::Lagrangian,
        "lagrangian",
        "Lagrangian",
        "A plain Gaussian that pays a rising price for passing the limits. It gets three times the iterations, at an eighth of the rate.",
    ),
    (
        Method::Clipped,
        "clipped",
        "Clipped",
        "Draws from a plain Gaussian and clips the draw to the safe pushes, in training too.",
    ),
    (
        Method::Riccati,
        "riccati",
        "Riccati, projected",
        "The exact gain for a plant with no limits, with its pushes projected. It is told the model.",
    ),
    (
        Method::Optimum,
        "optimum",
        "Grid optimum",
        "The best safe controller of any shape, found by value iteration on a grid. It is told the model, and runs only on the cart.",
    ),
];

const CARTS: &[&str] = &["cart", "walled"];

pub fn is_cart(experiment: &Experiment) -> bool {
    CARTS.contains(&experiment.text("plant"))
}

/// Those that can run on the plant.
pub fn chosen_methods(experiment: &Experiment) -> Vec<(Method, &'static MethodSpec, Ink)> {
    let named = |id: &str| METHODS.iter().find(|method| method.1 == id).expect("the spec lists these").0;
    let chosen = experiment.methods().into_iter().map(|(spec, ink)| (named(&spec.id), spec, ink));
    chosen.filter(|chosen| chosen.0 != Method::Optimum || is_cart(experiment)).collect()
}

/// The Clohessy–Wiltshire equations for a 12 kg craft in low orbit, where the mean motion n is 0.001027 rad/s.
const DOCKING: &str = concat!(
    "plant=matrices&states=x,y,vx,vy&dt=2&A=0,0,1,0:0,0,0,1:3.164e-6,0,0,0.002054:0,0,-0.002054,0",
    "&B=0,0:0,0:0.08333,0:0,0.08333&Q=1,1,10,10&R=1&kicks=0,0,0.002,0.002&inputs=1&limits=vy+0.002054y<=0.2",
    "&start=0,-20,0,0&spread=4,8,0.1,0.1&gamma=0.99&sigma=0.1&rate=0.2&pairs=128&dual_rate=20",
    "&methods=truncated,unconstrained,lagrangian,clipped",
);
/// The pitch model of Michigan's Control Tutorials, in which the pitch rate is 56.7 q.
const PITCH: &str = concat!(
    "plant=matrices&states=alpha,q,theta&dt=0.1&A=-0.313,56.7,0:-0.0139,-0.426,0:0,56.7,0&B=0.232,0.0203,0",
    "&Q=0,0,50&R=1&kicks=0.001,0.00002,0&inputs=0.436&limits=|56.7q|<=0.052&start=0,0,-0.2&spread=0.02,0.0002,0.05",
    "&gamma=0.99&sigma=0.1&rate=0.2&pairs=128&dual_rate=0.1&methods=truncated,unconstrained,projected,clipped",
);

pub fn spec() -> LabSpec {
    LabSpec {
        id: "lqr".into(),
        title: "LQR constraint satisfaction".into(),
        question: "Can a controller learn by trial and error without once breaking a limit?".into(),
        caveat: "The Gaussian policy, the gradient estimator and the cart are our reconstruction from the paper's abstract.".into(),
        paper: Paper { title: "Policy gradient for LQR with hard constraints".into(), url: None },
        revision: 1,
        presets: vec![
            Preset::new("discounted", "Come home (discounted)", ""),
            Preset::new(
                "average",
                "Hold still in gusts (average cost)",
                "objective=average&horizon=120&v_max=1.5&d_max=0.6&p_start=1&v_start=0.5&dual_rate=5",
            ),
            Preset::new("wall", "Stop short of a wall", "plant=walled"),
            Preset::new("docking", "Dock a spacecraft", DOCKING),
            Preset::new("pitch", "Raise an airliner's nose", PITCH),
        ],
        methods: METHODS.map(|(_, id, name, help)| MethodSpec::new(id, name, help)).into(),
        settings: [shared_settings(), cart_settings(), matrix_settings(), learner_settings()].concat(),
        metrics: vec![
            MetricSpec::new("cost", "Cost", Better::Lower, "The objective J of the deployed policy, with fresh noise: from a grid of 8,192 starts for the cart, or 2,048 random ones.").tolerance(0.03, 0.0),
            MetricSpec::new("violations", "Violations in training", Better::Lower, "Steps of training rollouts whose push, or the state that followed, was over its limit by any amount.").harm().tolerance(0.05, 0.0),
            MetricSpec::new("bad_steps", "Bad steps deployed", Better::Lower, "The share of the deployed policy's steps that break a limit.").rate().harm(),
        ],
        claims: crate::claims::specs(),
        figures: figures(),
        data: Some("A plant's matrices, as CSV or npy files named A, B, Q, R, kicks, inputs, start or spread. Each replaces the typed one.".into()),
        kernels: true,
        short: String::new(),
        explanation: include_str!("../explanation.md").into(),
        source: "crate/labs/lqr/src/learner.rs".into(),
    }
    .with_common_settings("truncated,unconstrained,projected,lagrangian,clipped,optimum", 4)
}

fn shared_settings() -> Vec<SettingSpec> {
    let number = SettingSpec::number;
    let plants = [("cart", "Cart"), ("walled", "Cart and wall"), ("matrices", "Matrices")];
    vec![
        SettingSpec::choice(
            "plant",
            "Plant",
            &plants,
            "The cart, or any linear plant of up to 12 states and 4 inputs.",
        )
        .heavy("matrices")
        .prominent(),
        SettingSpec::choice(
            "objective",
            "Objective",
            &[("discounted", "Discounted cost"), ("average", "Average cost")],
            "A discounted sum of costs, or the mean cost of a step over the last two thirds of a rollout.",
        ),
        number(
            "gamma",
            "Discount γ",
            "0.98",
            Range::real(0.85, 1.0).slider(0.85, 1.0, 0.005),
            "How much less each step counts than the one before.",
        )
        .only_when("objective", &["discounted"]),
        number(
            "horizon",
            "Steps in a rollout",
            "80",
            Range::whole(6, 400).slider(20.0, 200.0, 10.0),
            "A step of the cart lasts 0.2 seconds.",
        ),
    ]
}

fn matrix_settings() -> Vec<SettingSpec> {
    let text = |key, label, default, help| SettingSpec::new(key, label, default, Kind::Text, help);
    let settings = [
        text("limits", "Limits on the state", "", "Linear, and separated by semicolons, such as |x2| <= 2; x1 + 3*x2 <= 8. One that cannot be guaranteed is refused, with the reason.").prominent(),
        text("inputs", "Largest inputs", "1", "The largest size of each input, or one number for all.").prominent(),
        text("A", "A", "1,0.2:0,1", "How the state moves by itself. Separate rows by semicolons or colons."),
        text("B", "B", "0.02:0.2", "How each input moves it, with a column for each."),
        SettingSpec::number("dt", "Step (s)", "0", Range::real(0.0, 1e4).slider(0.0, 2.0, 0.05), "At 0, A and B give the next state. Above it they give the state's rate of change, and each input is held this long."),
        text("Q", "Q", "1", "A step costs xᵀQx + uᵀRu. Give a matrix, its diagonal, or one number."),
        text("R", "R", "0.1", "The weights on the inputs, in the same forms."),
        text("kicks", "Largest kicks", "0", "The bound on each state's uniform noise in a step."),
        text("start", "Middle of the starts", "0", "Rollouts start at random in a box around this state."),
        text("spread", "Spread of the starts", "1", "Half the width of that box, for each state."),
        text("states", "Names of the states", "", "For limits and figures. Left empty, they are x1, x2 and so on."),
    ];
    settings.map(|setting| setting.only_when("plant", &["matrices"])).into()
}

fn cart_settings() -> Vec<SettingSpec> {
    let number = SettingSpec::number;
    let limit = |top| Range::real(0.01, 1000.0).slider(0.3, top, 0.05);
    let weight = |least| Range::real(least, 100.0).log_slider(0.001, 10.0, 10.0);
    let wall = number(
        "p_max",
        "Wall (m past home)",
        "0.3",
        Range::real(0.0, 100.0).slider(0.0, 3.0, 0.05),
        "The position that the cart must never pass. Rollouts start where it can still stop.",
    );
    let settings = [
        number("v_max", "Speed limit (m/s)", "2.5", limit(4.0), "The speed that the cart must never pass.")
            .prominent(),
        number("u_max", "Push limit (m/s²)", "1", limit(3.0), "The hardest push that is allowed.")
            .prominent(),
        number(
            "w_max",
            "Velocity kick (m/s)",
            "0.05",
            Range::real(0.0, 10.0).slider(0.0, 0.15, 0.01),
            "The largest random change of velocity in a step. The safe pushes allow for it.",
        ),
        number(
            "d_max",
            "Position kick (m)",
            "0",
            Range::real(0.0, 10.0).slider(0.0, 1.0, 0.05),
            "The largest random change of position in a step.",
        ),
        number(
            "p_start",
            "Farthest start (m)",
            "6",
            Range::real(0.1, 100.0).slider(0.5, 12.0, 0.5),
            "Rollouts start at random within this distance of home.",
        ),
        number(
            "v_start",
            "Fastest start (m/s)",
            "1",
            Range::real(0.0, 100.0).slider(0.0, 2.5, 0.1),
            "Rollouts start at random within this speed, or within the limit if that is lower.",
        ),
        number(
            "q_v",
            "Cost of speed",
            "0.01",
            weight(0.0),
            "The weight of v² in a step's cost, beside a weight of 1 on p².",
        ),
        number("r", "Cost of pushing", "0.01", weight(0.0001), "The weight of u² in a step's cost."),
    ];
    let settings = settings.map(|setting| setting.only_when("plant", CARTS));
    settings.into_iter().chain([wall.only_when("plant", &["walled"]).prominent()]).collect()
}

fn learner_settings() -> Vec<SettingSpec> {
    let number = SettingSpec::number;
    let gain = || Range::real(-50.0, 50.0).slider(-2.0, 8.0, 0.1);
    vec![
        number(
            "sigma",
            "Exploration σ",
            "0.3",
            Range::real(0.01, 10.0).slider(0.05, 1.0, 0.05),
            "The standard deviation of the Gaussian, before it is truncated or clipped: in m/s² for the cart, or else as a share of each input's limit.",
        )
        .prominent(),
        number(
            "pairs",
            "Pairs of rollouts",
            "256",
            Range::whole(1, MOST_PAIRS).log_slider(16.0, 8192.0, 2.0),
            "How many pairs estimate each gradient.",
        ),
        number(
            "iterations",
            "Iterations",
            "100",
            Range::whole(1, 2000).slider(10.0, 300.0, 10.0),
            "How many gradient steps are taken.",
        ),
        number(
            "rate",
            "Adam's rate",
            "0.8",
            Range::real(0.0, 5.0).slider(0.05, 2.0, 0.05),
            "About how far K moves in the first step. It falls linearly to zero.",
        ),
        number("k1", "First K₁", "0.2", gain(), "The gain on position with which learning starts.").only_when("plant", CARTS),
        number("k2", "First K₂", "0.4", gain(), "The gain on velocity with which learning starts.").only_when("plant", CARTS),
        number(
            "dual_rate",
            "Lagrangian price rate η",
            "1",
            Range::real(0.0, 100.0).slider(0.0, 10.0, 0.5),
            "How fast the Lagrangian raises its price while it is over budget.",
        ),
        number(
            "budget",
            "Lagrangian budget",
            "0.01",
            Range::real(0.0, 100.0).slider(0.0, 1.0, 0.01),
            "The weighted excess over the limits that the Lagrangian aims for.",
        ),
    ]
}

fn figures() -> Vec<FigureSpec> {
    vec![
        FigureSpec::new(
            "cart",
            Timing::Live,
            "Learning inside the limits",
            "Two learners on the first seed, from the same starts. Play through training. On the cart, drag a limit, or click a state to see which pushes are drawn there.",
        ),
        FigureSpec::new(
            "learning",
            Timing::Report,
            "Cost and violations while learning",
            "Lines are means over seeds of each training batch, and bands span the seeds. Dashed levels are deployed costs.",
        ),
        FigureSpec::new(
            "step",
            Timing::Extra,
            "Why this step?",
            "The watched run, one iteration at a time. Each pair of rollouts votes for the gains that favour its cheaper twin.",
        ),
        FigureSpec::new(
            "landscape",
            Timing::Extra,
            "The cost of every gain",
            "What the watched method would pay if it deployed each K, under the path that each learner took on the first seed.",
        )
        .half(),
        FigureSpec::new(
            "dominance",
            Timing::Extra,
            "Is a flat spot always the bottom?",
            "Gains that the truncated learner visited from six starts. A false minimum would lie at the top left. This is evidence of gradient dominance, not a proof.",
        )
        .half(),
        FigureSpec::new("gain", Timing::Extra, "The gains", "K on the first seed, in the plant's own units. The push is −K·x, but K alone is not safe: the limits hold only if each push is also kept to its safe interval."),
    ]
}
