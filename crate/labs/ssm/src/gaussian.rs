//! The baseline actor `a = tanh(μ + σ ξ)`. Its network gives `μ`, and then a number that sets `σ`.

use safelab_control::Batch;
use safelab_control::relu::{self, Tape};
use safelab_numerics::Stream;
use safelab_numerics::network::Network;

/// `ln σ` is the network's number, squashed to within this of [`LOG_SPREAD_MIDDLE`].
const LOG_SPREAD_REACH: f32 = 2.0;
const LOG_SPREAD_MIDDLE: f32 = -1.0;

struct Draw {
    actions: Batch,
    /// `σ ξ`
    offsets: Batch,
    squashed: Batch,
}

fn draw(outputs: &Batch, stream: Stream) -> Draw {
    let axes = outputs.features() / 2;
    let squashed = outputs.part(axes, axes).map(|_, _, value| libm::tanhf(value));
    let spread = |axis, row| libm::expf(LOG_SPREAD_MIDDLE + LOG_SPREAD_REACH * squashed.at(axis, row));
    let offsets =
        Batch::normal(axes, outputs.count(), stream).map(|axis, row, noise| spread(axis, row) * noise);
    Draw {
        actions: offsets.map(|axis, row, offset| libm::tanhf(outputs.at(axis, row) + offset)),
        offsets,
        squashed,
    }
}

pub fn sample(actor: &Network, states: &Batch, stream: Stream) -> Batch {
    draw(&relu::apply(actor, &[states]), stream).actions
}

pub fn mode(actor: &Network, states: &Batch) -> Batch {
    let outputs = relu::apply(actor, &[states]);
    outputs.part(0, outputs.features() / 2).map(|_, _, mean| libm::tanhf(mean))
}

/// The gradient of the mean of `entropy · ln π(a) − φ · a`, where `direction` gives the constant `φ`.
pub fn gradient(
    actor: &Network,
    states: &Batch,
    stream: Stream,
    entropy: f32,
    direction: &dyn Fn(&Batch) -> Batch,
) -> Network {
    let tape = Tape::new(actor, &[states]);
    let Draw { actions, offsets, squashed } = draw(tape.outputs(), stream);
    let (pushes, share) = (direction(&actions), 1.0 / states.count() as f32);
    let by_mean =
        actions.map(|axis, row, a| share * (2.0 * entropy * a - pushes.at(axis, row) * (1.0 - a * a)));
    let by_spread = squashed.map(|axis, row, squashed| {
        (by_mean.at(axis, row) * offsets.at(axis, row) - share * entropy)
            * LOG_SPREAD_REACH
            * (1.0 - squashed * squashed)
    });
    tape.gradient(Batch::stack(&[&by_mean, &by_spread]))
}
