//! A bar on standard error, drawn when that is a terminal and the work has lasted a moment.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use safelab_engine::Watcher;

const STEPS: u64 = 1000;

pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{bar:40} {percent}%, {eta} left").expect("the template is valid");
        Self(ProgressBar::new(STEPS).with_style(style))
    }
}

impl Watcher for Bar {
    fn progress(&self, share: f64) {
        if self.0.elapsed() > Duration::from_millis(300) {
            self.0.set_position((share * STEPS as f64) as u64);
        }
    }
}
