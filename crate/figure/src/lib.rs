//! Figures as data, and the one renderer that draws them.
//!
//! A lab builds a [`Figure`]. [`Layout`] places a panel in pixels and turns its marks into [`Stroke`]s,
//! which [`svg`] writes out and the page paints on a canvas while they move.

mod drawing;
mod figure;
mod ink;
mod layout;
mod mark;
mod number;
mod scale;
mod stroke;
pub mod svg;
mod words;

pub use drawing::{Brush, Drawing};
pub use figure::{Animation, Attachment, Axis, Binding, Control, Figure, Handle, Panel, Stop, Table};
pub use ink::{Ink, Palette, Theme};
pub use layout::Layout;
pub use mark::{Anchor, Mark, Point, Raster, Shape};
pub use number::{measured, number, percent};
pub use scale::Scale;
pub use stroke::{Geometry, Stroke};
