//! Curves over training, with their range over seeds.

use safelab_figure::{Ink, Mark, Panel, Point};

use crate::contour::extent;

/// Draws the mean and the range of whichever curves have reached each place.
pub fn over_seeds(panel: &mut Panel, ink: Ink, name: &str, curves: &[Vec<Point>]) {
    let (mut x, mut mean, mut low, mut high) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for index in 0..curves.iter().map(Vec::len).fold(0, usize::max) {
        let points = || curves.iter().filter_map(|curve| curve.get(index));
        let values: Vec<f32> = points().map(|point| point[1]).collect();
        if let Some(&[at, _]) = points().next().filter(|_| values.iter().all(|value| value.abs() < 1e30)) {
            let [least, most] = extent(&values);
            x.push(at);
            mean.push([at, values.iter().sum::<f32>() / values.len() as f32]);
            low.push(least);
            high.push(most);
        }
    }
    if !x.is_empty() {
        panel.marks.insert(0, Mark::band(ink, &x, &low, &high));
        panel.add(Mark::line(ink, mean).size(2.0).label(name));
    }
}
