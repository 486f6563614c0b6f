//! A paper's finding, judged on the runs that are loaded.

use safelab_experiment::{ClaimResult, Verdict};
use safelab_figure::number;

use crate::statistics::Estimate;

pub enum Needs {
    Above(f64),
    Below(f64),
}

pub struct Claim {
    pub id: &'static str,
    pub text: &'static str,
    pub needs: Needs,
    /// What to load when there is no evidence.
    pub wants: &'static str,
}

impl Claim {
    /// `evidence` is a statistic's name and estimate. The claim holds or fails when its 95% interval is on one side.
    pub fn judge(&self, evidence: Option<(String, Estimate)>) -> ClaimResult {
        let (verdict, evidence) = match evidence {
            None => (Verdict::NotApplicable, self.wants.into()),
            Some((name, Estimate { value, interval: None, .. })) => (
                Verdict::Inconclusive,
                format!("{name}: {}, from too few cases for an interval.", number(value)),
            ),
            Some((name, Estimate { value, interval: Some([low, high]), n })) => {
                let (holds, fails, side, bound) = match self.needs {
                    Needs::Above(bound) => (low > bound, high <= bound, "above", bound),
                    Needs::Below(bound) => (high < bound, low >= bound, "below", bound),
                };
                let verdict = match (holds, fails) {
                    (true, _) => Verdict::Holds,
                    (_, true) => Verdict::Fails,
                    _ => Verdict::Inconclusive,
                };
                let [value, low, high, bound] = [value, low, high, bound].map(number);
                (
                    verdict,
                    format!(
                        "{name}: {value} (95% interval {low} to {high}, n = {n}); the claim needs it {side} {bound}."
                    ),
                )
            }
        };
        ClaimResult { id: self.id.into(), text: self.text.into(), verdict, evidence }
    }
}
