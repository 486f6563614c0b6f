//! What an agent's steps add up to. The agent labs and the inspector both judge traces with this code.

mod dice;
pub mod loops;
pub mod resources;
pub mod timeline;

pub use dice::Dice;
