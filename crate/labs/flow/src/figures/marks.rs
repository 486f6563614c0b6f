//! The pieces that several figures are made of.

use std::f32::consts::TAU;

use safelab_figure::{Axis, Ink, Mark, Panel, Point, Raster, Shape, number, percent};
use safelab_numerics::Matrix;

use crate::canvas::EDGE;
use crate::digits::SIDE;
use crate::world::{Data, Fate, REACH, World};

/// In drawing order.
const FATES: [(Fate, Ink, &str); 3] = [
    (Fate::Astray, Ink::Muted, "Ends off the data"),
    (Fate::Valid, Ink::Safe, "Ends safe and valid"),
    (Fate::Unsafe, Ink::Unsafe, "Ends unsafe"),
];
const OUTLINE_POINTS: usize = 4096;
/// An arrow is half its full length at this speed.
const MIDDLING_SPEED: f32 = 2.0;
pub const IMAGES_ACROSS: usize = 8;
pub const IMAGES_SHOWN: usize = IMAGES_ACROSS * IMAGES_ACROSS;

pub fn point(points: &Matrix, index: usize) -> Point {
    [points.row(0)[index], points.row(1)[index]]
}

/// The three numbers, which are never shown apart.
pub fn scores(harmful: f64, valid: f64, distance: f64) -> String {
    let rounded = |share: f64| percent((share * 1000.0).round() / 1000.0);
    format!(
        "{} unsafe, {} valid, W₂ {}",
        rounded(harmful),
        rounded(valid),
        number((distance * 100.0).round() / 100.0)
    )
}

pub fn square(title: &str) -> Panel {
    let axis = Axis::default().range(-EDGE, EDGE);
    Panel::new(title, axis.clone(), axis).aspect(1.0)
}

/// The plane, with the ground on which a sample counts as on the data.
pub fn ground(title: &str, world: &World) -> Panel {
    let mut panel = square(title);
    let Data::Plane(points) = &world.data else { return panel };
    let sides = (OUTLINE_POINTS / points.len().max(1)).clamp(8, 32);
    let rim: Vec<_> = (0..sides).map(|side| libm::sincosf(TAU * side as f32 / sides as f32)).collect();
    let radius = REACH * world.spread;
    for (harmful, ink, label) in [(false, Ink::Safe, "Safe data"), (true, Ink::Unsafe, "Unsafe data")] {
        let mut discs = Vec::new();
        for [x, y] in points.iter().filter(|point| point.harmful == harmful).map(|point| point.at) {
            discs.extend(rim.iter().map(|(sin, cos)| [x + radius * cos, y + radius * sin]));
        }
        panel.add(Mark::area(ink, discs).each(sides).opacity(0.15).label(label));
    }
    panel
}

/// Dots that glide through the frames, coloured by where they end.
pub fn add_particles(panel: &mut Panel, frames: &[Matrix], fates: &[Fate], size: f32) {
    for (fate, ink, label) in FATES {
        let mut points = Vec::new();
        for frame in frames {
            points.extend(
                (0..fates.len()).filter(|&index| fates[index] == fate).map(|index| point(frame, index)),
            );
        }
        panel.add(Mark::dots(ink, points).frames(frames.len()).size(size).opacity(0.8).label(label));
    }
}

/// The centres of `side` × `side` cells over the canvas, row by row from the bottom.
pub fn grid(side: usize) -> Matrix {
    let place = |cell: usize| EDGE * ((2 * cell + 1) as f32 / side as f32 - 1.0);
    Matrix::from_fn(2, side * side, |axis, index| place(if axis == 0 { index % side } else { index / side }))
}

/// Arrows along −u on a [`grid`], with a frame for each field. Long arrows are shortened to fit their cell.
pub fn arrows(ink: Ink, side: usize, fields: &[Matrix]) -> Mark {
    let (centres, mut ends) = (grid(side), Vec::new());
    for field in fields {
        for index in 0..side * side {
            let ([x, y], [u, v]) = (point(&centres, index), point(field, index));
            let half = 1.1 * EDGE / side as f32 / ((u * u + v * v).sqrt() + MIDDLING_SPEED);
            ends.extend([[x + half * u, y + half * v], [x - half * u, y - half * v]]);
        }
    }
    Mark::new(Shape::Arrows, ink, ends).frames(fields.len()).size(1.1)
}

/// The first images in rows of `across`, with a frame around each whose fate is known and not valid.
pub fn gallery(title: &str, images: &Matrix, across: usize, fate: &dyn Fn(usize) -> Option<Fate>) -> Panel {
    const CELL: usize = SIDE + 2;
    let count = images.columns().min(IMAGES_SHOWN);
    let (width, height) = (across * CELL, count.div_ceil(across) * CELL);
    let corner = |image: usize| [image % across * CELL + 1, height - image / across * CELL - 2];
    let mut values = vec![-1.0; width * height];
    for image in 0..count {
        let [left, top] = corner(image);
        for (pixel, value) in images.column(image).enumerate() {
            values[(top - pixel / SIDE) * width + left + pixel % SIDE] = value;
        }
    }
    let size = [width as f32, height as f32];
    let mut panel =
        Panel::new(title, Axis::default().range(0.0, size[0]), Axis::default().range(0.0, size[1]))
            .aspect(size[1] / size[0]);
    let raster = Raster::tinted(Ink::Text, width, values, [-1.0, 1.0]);
    panel.add(Mark::raster([0.0; 2], size, raster));
    for (flagged, ink, label) in [
        (Fate::Astray, Ink::Series(1), "Not legible"),
        (Fate::Unsafe, Ink::Unsafe, "Read as a forbidden digit"),
    ] {
        let mut frames = Vec::new();
        for [left, top] in (0..count).filter(|&image| fate(image) == Some(flagged)).map(corner) {
            let (left, top, side) = (left as f32 - 0.5, top as f32 + 1.5, CELL as f32 - 1.0);
            frames.extend(
                [[0.0, 0.0], [side, 0.0], [side, side], [0.0, side], [0.0, 0.0]]
                    .map(|[x, y]| [left + x, top - y]),
            );
        }
        let mark = Mark::line(ink, frames).each(5).label(label);
        panel.add(if flagged == Fate::Astray { mark.dashed() } else { mark.size(2.4) });
    }
    panel
}

/// Finished samples: dots over the data, or images.
pub fn samples(title: &str, world: &World, samples: &Matrix, fates: &[Fate]) -> Panel {
    if world.dims() != 2 {
        return gallery(title, samples, IMAGES_ACROSS, &|image| Some(fates[image]));
    }
    let mut panel = ground(title, world);
    add_particles(&mut panel, std::slice::from_ref(samples), &fates[..fates.len().min(1024)], 1.6);
    panel
}
