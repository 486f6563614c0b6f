//! Colours by meaning, so that one figure serves both themes.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ink {
    /// A method, by its place in the lab's list. None of these is red.
    Series(u8),
    /// Kept for what breaks a constraint, in every lab.
    Unsafe,
    Safe,
    Text,
    Muted,
    Grid,
    Paper,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Palette {
    Viridis,
    /// From the paper's colour to an ink.
    Tint(Ink),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theme {
    Light,
    Dark,
}

// After the colour-blind-safe schemes of Okabe and Ito, and of Tol.
const LIGHT_SERIES: [u32; 8] =
    [0x0069B4, 0xD98E00, 0x00906A, 0xB5579B, 0x3FA7D6, 0x5B4BB0, 0x8A8420, 0x6B7280];
const DARK_SERIES: [u32; 8] =
    [0x5AB0F5, 0xF2B233, 0x35C79A, 0xE48FC9, 0xA5E3F5, 0xA193F2, 0xC9C455, 0xA8B0BD];

impl Theme {
    fn rgb(self, ink: Ink) -> u32 {
        let (light, dark) = match ink {
            Ink::Series(index) => (LIGHT_SERIES[index as usize % 8], DARK_SERIES[index as usize % 8]),
            Ink::Unsafe => (0xCE3417, 0xFF7358),
            Ink::Safe => (0x00906A, 0x35C79A),
            Ink::Text => (0x1C2330, 0xE7EAF0),
            Ink::Muted => (0x5D6675, 0x9DA6B5),
            Ink::Grid => (0xE6E8EC, 0x2B323E),
            Ink::Paper => (0xFFFFFF, 0x171C25),
        };
        if self == Self::Light { light } else { dark }
    }

    pub fn colour(self, ink: Ink) -> String {
        format!("#{:06x}", self.rgb(ink))
    }

    /// The colour `share` of the way along a palette.
    pub fn shade(self, palette: Palette, share: f32) -> String {
        let [red, green, blue] = match palette {
            Palette::Viridis => colorous::VIRIDIS.eval_continuous(share.into()).as_array(),
            Palette::Tint(ink) => [16, 8, 0].map(|shift| {
                let channel = |ink| f32::from((self.rgb(ink) >> shift) as u8);
                (channel(Ink::Paper) + (channel(ink) - channel(Ink::Paper)) * share) as u8
            }),
        };
        format!("#{red:02x}{green:02x}{blue:02x}")
    }
}
