//! The lab's figures.

mod crossing;
mod curves;
mod road;
mod trade;
mod turn;

pub use crossing::crossing;
pub use curves::curves;
pub use trade::trade;
pub use turn::turn;
