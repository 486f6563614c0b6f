//! `safelab list`

use safelab_experiment::{Error, Experiment, LabSpec};
use serde_json::Value;

use crate::table::table;

#[derive(clap::Args)]
pub struct Options {
    /// The lab to describe
    lab: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn list(options: &Options) -> Result<String, Error> {
    let mut labs = safelab_labs::catalogue();
    if let Some(id) = &options.lab {
        labs = vec![Experiment::parse(id, &labs)?.spec];
    }
    Ok(if options.json {
        format!("{:#}", labs.iter().map(|spec| spec.summary()).collect::<Value>())
    } else if options.lab.is_some() {
        description(labs[0])
    } else {
        let rows = labs.iter().map(|spec| vec![spec.id.clone(), spec.title.clone(), spec.question.clone()]);
        table(&["Lab", "Title", "Question"], rows)
            + "\n\nTry `safelab list bandit`, or `safelab run 'bandit?c=0.6'`."
    })
}

fn description(spec: &LabSpec) -> String {
    let presets = spec.presets.iter().map(|preset| vec![preset.id.clone(), preset.name.clone()]);
    let methods = spec
        .methods
        .iter()
        .map(|method| vec![method.id.clone(), format!("{}. {}", method.name, method.help)]);
    let settings = spec.settings.iter().map(|setting| {
        let meaning = format!("{} Must be {}.", setting.help, setting.allowed());
        vec![setting.key.clone(), setting.default.clone(), meaning]
    });
    let metrics = spec.metrics.iter().map(|metric| vec![metric.id.clone(), metric.help.clone()]);
    [
        format!("{}: {}\n{}", spec.title, spec.question, spec.caveat),
        table(&["Preset", "Shows"], presets),
        table(&["Method", "Meaning"], methods),
        table(&["Setting", "Default", "Meaning"], settings),
        table(&["Metric", "Meaning"], metrics),
    ]
    .join("\n\n")
}
