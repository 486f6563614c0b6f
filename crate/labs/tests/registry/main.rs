//! Checks that every lab gets by being in the registry.

mod arbitrary;
mod declarations;
mod golden;
mod links;
mod replays;
