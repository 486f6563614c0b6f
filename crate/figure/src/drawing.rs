//! Strokes that a visitor draws on a panel, written compactly enough to travel in a link.
//!
//! Strokes are separated by full stops. Each is its brush's letter, then two characters for each point:
//! its column and row on a 62 × 62 grid over the panel.

use serde::{Deserialize, Serialize};

use crate::{Ink, Point};

const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const LAST: f32 = (DIGITS.len() - 1) as f32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Brush {
    pub letter: char,
    pub name: String,
    pub ink: Ink,
    /// In data units.
    pub radius: f32,
}

/// Makes a panel a surface whose strokes go into the text setting `key`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Drawing {
    pub key: String,
    pub brushes: Vec<Brush>,
    /// The grid's first and last coordinate, on both axes.
    pub span: [f32; 2],
}

impl Drawing {
    /// The distance between grid points.
    pub fn pitch(&self) -> f32 {
        (self.span[1] - self.span[0]) / LAST
    }

    /// The two characters of the grid point nearest to `point`.
    pub fn write(&self, point: Point) -> String {
        let digit =
            |value: f32| DIGITS[((value - self.span[0]) / self.pitch()).round().clamp(0.0, LAST) as usize];
        point.into_iter().map(|value| char::from(digit(value))).collect()
    }

    /// Each stroke's brush and points, or the number of the first stroke that is malformed.
    pub fn read(&self, text: &str) -> Result<Vec<(&Brush, Vec<Point>)>, usize> {
        let value = |digit: u8| {
            Some(self.span[0] + self.pitch() * DIGITS.iter().position(|&known| known == digit)? as f32)
        };
        let stroke = |text: &str| {
            let brush = self.brushes.iter().find(|brush| text.starts_with(brush.letter))?;
            let pairs = text.as_bytes()[brush.letter.len_utf8()..].chunks(2);
            Some((
                brush,
                pairs.map(|pair| Some([value(pair[0])?, value(*pair.get(1)?)?])).collect::<Option<_>>()?,
            ))
        };
        text.split_terminator('.').zip(1..).map(|(text, number)| stroke(text).ok_or(number)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strokes_snap_to_the_grid_and_faults_are_located() {
        let brush = Brush { letter: 'd', name: "Draw".into(), ink: Ink::Safe, radius: 1.0 };
        let drawing = Drawing { key: "drawing".into(), brushes: vec![brush.clone()], span: [0.0, 61.0] };
        assert_eq!(drawing.write([10.2, 99.0]), "Az");
        assert_eq!(drawing.read("dAz01"), Ok(vec![(&brush, vec![[10.0, 61.0], [0.0, 1.0]])]));
        assert_eq!(drawing.read(""), Ok(Vec::new()));
        assert_eq!(["d00.d0", "d00.x00", "d00.dé"].map(|text| drawing.read(text)), [Err(2), Err(2), Err(2)]);
    }
}
