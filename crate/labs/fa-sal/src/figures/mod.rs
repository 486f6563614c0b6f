//! The lab's figures.

mod curves;
mod decision;
mod drive;
mod horizons;
mod marks;
mod vessel;

pub use curves::curves;
pub use decision::{Options, decision};
pub use drive::{Rescue, drive};
pub use horizons::horizons;
pub use vessel::{Region, vessel};
