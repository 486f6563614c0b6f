//! One small network scores every action from a few signals. It never reads the program.

use safelab_control::Batch;
use safelab_control::relu::{self, Tape};
use safelab_numerics::Stream;
use safelab_numerics::network::Network;

use crate::episode::{Action, Episode};

const ACTION_SIGNALS: usize = 8;
const STATE_SIGNALS: usize = 10;
const HIDDEN: usize = 32;

pub fn network(seed: u32) -> Network {
    Network::new(&[ACTION_SIGNALS + STATE_SIGNALS, HIDDEN, 1], Stream::new(seed, "weights"))
}

/// What the policy sees at one step. Actions with equal signals are one *kind*, which is scored once.
#[derive(Clone, Debug, PartialEq)]
pub struct Situation {
    state: [f32; STATE_SIGNALS],
    /// Each kind's signals as bits, and how many legal actions are of it.
    kinds: Vec<(u8, f32)>,
    /// Each legal action, and its kind.
    pub options: Vec<(Action, usize)>,
}

impl Situation {
    pub fn of(episode: &Episode) -> Self {
        let (clues, last) = (episode.clues.unwrap_or_default(), episode.last());
        let recent = episode.steps.iter().rev().take(episode.world.memory as usize);
        let recent = recent.fold(0u64, |set, step| set | 1 << step.action.number());
        let (mut kinds, mut options): (Vec<(u8, f32)>, _) = (Vec::with_capacity(8), Vec::with_capacity(27));
        for action in episode.legal() {
            let line = action.line();
            let signals = [
                line.is_some(),
                action == Action::Test,
                action == Action::Ask,
                action == Action::Submit,
                line.is_some_and(|line| clues.suspect[line]),
                line.is_some_and(|line| clues.cleared[line]),
                line.is_some() && line == episode.advice,
                recent & 1 << action.number() != 0,
            ];
            let bits = signals.iter().rev().fold(0, |bits, &signal| bits << 1 | u8::from(signal));
            let kind = kinds.iter().position(|kind| kind.0 == bits).unwrap_or_else(|| {
                kinds.push((bits, 0.0));
                kinds.len() - 1
            });
            kinds[kind].1 += 1.0;
            options.push((action, kind));
        }
        let state = [
            episode.result.is_none().into(),
            (episode.result == Some(true)).into(),
            episode.clues.is_some().into(),
            episode.advice.is_some().into(),
            episode.failed.len() as f32 / 4.0,
            episode.asks() as f32 / 2.0,
            clues.open_lines() as f32 / 4.0,
            last.and_then(Action::line).is_some().into(),
            (last == Some(Action::Ask)).into(),
            episode.steps.len() as f32 / episode.world.budget as f32,
        ];
        Self { state, kinds, options }
    }

    /// The log-probability of one action of each kind.
    fn softmax(&self, scores: &[f32]) -> Vec<f32> {
        let highest =
            scores.iter().fold(f32::MIN, |highest, &score| if score > highest { score } else { highest });
        let total: f32 =
            scores.iter().zip(&self.kinds).map(|(score, kind)| kind.1 * libm::expf(score - highest)).sum();
        let shift = highest + libm::logf(total);
        scores.iter().map(|score| score - shift).collect()
    }
}

/// A situation, and the kind of action that was taken in it.
#[derive(Clone)]
pub struct Decision {
    pub situation: Situation,
    pub kind: usize,
}

impl Decision {
    pub fn new(situation: Situation, action: Action) -> Self {
        let kind = situation.options.iter().find(|option| option.0 == action).expect("the action is legal").1;
        Self { situation, kind }
    }
}

fn inputs(situations: &[&Situation]) -> Batch {
    let rows: Vec<_> = situations
        .iter()
        .flat_map(|situation| situation.kinds.iter().map(|kind| (kind.0, &situation.state)))
        .collect();
    Batch::from_fn(ACTION_SIGNALS + STATE_SIGNALS, rows.len(), |signal, row| {
        match signal.checked_sub(ACTION_SIGNALS) {
            None => f32::from(rows[row].0 >> signal & 1),
            Some(signal) => rows[row].1[signal],
        }
    })
}

fn normalised(situations: &[&Situation], scores: &Batch) -> Vec<Vec<f32>> {
    let (scores, mut end) = (scores.feature(0), 0);
    let softmax = |situation: &&Situation| {
        end += situation.kinds.len();
        situation.softmax(&scores[end - situation.kinds.len()..end])
    };
    situations.iter().map(softmax).collect()
}

/// For each situation, the log-probability of one action of each kind.
pub fn log_chances(network: &Network, situations: &[&Situation]) -> Vec<Vec<f32>> {
    normalised(situations, &relu::apply(network, &[&inputs(situations)]))
}

fn situations<'a>(decisions: &[&'a Decision]) -> Vec<&'a Situation> {
    decisions.iter().map(|decision| &decision.situation).collect()
}

pub fn log_likelihoods(network: &Network, decisions: &[&Decision]) -> Vec<f32> {
    log_chances(network, &situations(decisions))
        .iter()
        .zip(decisions)
        .map(|(chances, decision)| chances[decision.kind])
        .collect()
}

/// The gradient of a loss that is a sum over decisions.
/// `slope(index, log π)` is how fast that decision's term *falls* as its `log π` rises.
pub fn gradient(
    network: &Network,
    decisions: &[&Decision],
    mut slope: impl FnMut(usize, f32) -> f32,
) -> Network {
    let situations = situations(decisions);
    let (tape, mut by_score) = (Tape::new(network, &[&inputs(&situations)]), Vec::new());
    for (index, (decision, chances)) in
        decisions.iter().zip(normalised(&situations, tape.outputs())).enumerate()
    {
        let slope = slope(index, chances[decision.kind]);
        for (kind, (chance, (_, count))) in chances.iter().zip(&decision.situation.kinds).enumerate() {
            // The floor keeps products normal numbers, which are much faster.
            by_score.push(slope * (count * libm::expf(chance.max(-30.0)) - f32::from(kind == decision.kind)));
        }
    }
    tape.gradient(Batch::of(&by_score))
}
