//! A lab's link downloads a lean module. A full one adds the readers of files, and the heavy options.

use crate::{DataFile, Experiment, LabSpec};

/// Starts code that only a full module holds. In a lean one the linker drops whatever follows.
#[inline(always)]
pub fn only_in_full_module() {
    if cfg!(feature = "lean") {
        unreachable!("the page chooses the full module for this");
    }
}

impl LabSpec {
    pub fn has_full_module(&self) -> bool {
        self.data.is_some() || self.settings.iter().any(|setting| setting.heavy.is_some())
    }
}

impl Experiment {
    pub fn needs_full_module(&self, data: &[DataFile]) -> bool {
        let mut settings = self.spec.settings.iter();
        let is_heavy = settings.any(|setting| setting.heavy.as_deref() == Some(self.text(&setting.key)));
        is_heavy || (self.spec.data.is_some() && !data.is_empty())
    }
}
