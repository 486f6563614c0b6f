//! Labs and reports in the forms that go into other people's work.

use serde_json::{Value, json};

use crate::{Experiment, LabSpec, Report};

impl LabSpec {
    /// What `safelab list --json` prints for the lab.
    pub fn summary(&self) -> Value {
        json!({
            "id": self.id,
            "title": self.title,
            "question": self.question,
            "revision": self.revision,
            "kernels": self.kernels,
            "short": self.short,
            "presets": self.presets.iter().map(|preset| &preset.id).collect::<Vec<_>>(),
            "methods": self.methods.iter().map(|method| &method.id).collect::<Vec<_>>(),
            "settings": self.settings,
            "metrics": self.metrics,
            "claims": self.claims,
            "figures": self.figures,
        })
    }
}

impl Report {
    pub const CSV_HEADER: &str = "method,metric,seed,value";

    /// A row for each method, metric and seed. Every cell is an id or a number, so none needs quoting.
    pub fn csv_rows(&self, experiment: &Experiment) -> Vec<String> {
        let (mut rows, seeds) = (Vec::new(), experiment.seeds());
        for (method, metrics) in &self.metrics {
            for (id, metric) in metrics {
                rows.extend(
                    seeds
                        .iter()
                        .zip(&metric.seeds)
                        .map(|(seed, value)| format!("{method},{id},{seed},{value}")),
                );
            }
        }
        rows
    }

    pub fn csv(&self, experiment: &Experiment) -> String {
        format!("{}\n{}\n", Self::CSV_HEADER, self.csv_rows(experiment).join("\n"))
    }

    /// A BibTeX entry for this result, found at `url`.
    pub fn citation(&self, experiment: &Experiment, url: &str, year: u32) -> String {
        let (lab, title, revision) = (&self.lab, &experiment.spec.title, experiment.spec.revision);
        let result = self.digest.as_ref().map_or("run on a GPU".into(), |digest| format!("digest {digest}"));
        format!(
            "@misc{{safelab-{lab},\n  author = {{{{The safelab contributors}}}},\n  title = {{{{{title}}}: a small reconstruction in safelab}},\n  year = {{{year}}},\n  url = {{{url}}},\n  note = {{Lab revision {revision}, {result}}},\n}}\n"
        )
    }
}
