//! `safelab run`

use std::path::PathBuf;

use safelab_engine::Engine;
use safelab_engine::native::with_engine;
use safelab_experiment::protocol::Request;
use safelab_experiment::{Error, Experiment, Report, Saved};
use safelab_figure::{Theme, svg};

use crate::files::{open, read_data, write};
use crate::progress::Bar;
use crate::{Threads, table};

#[derive(clap::Args)]
pub struct Options {
    /// A full URL, a saved experiment, an exported figure, or just 'bandit?c=0.6'
    #[arg(value_name = "LINK|FILE")]
    target: String,
    /// A data file, for a lab that takes one; may be repeated
    #[arg(long, value_name = "PATH")]
    data: Vec<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Print a CSV row for each method, metric and seed
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    #[command(flatten)]
    threads: Threads,
    /// Write every figure into this folder as SVG
    #[arg(long, value_name = "FOLDER")]
    svg: Option<PathBuf>,
    /// Write the files that the figures offer, such as a trained policy, into this folder
    #[arg(long, value_name = "FOLDER")]
    export: Option<PathBuf>,
    /// Write the settings and data as a saved experiment
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Let backend=auto take any GPU adapter for any job, to test that path
    #[arg(long)]
    eager_gpu: bool,
}

pub fn run(options: &Options) -> Result<String, Error> {
    let Saved { link, mut data } = open(&options.target)?;
    if safelab_sweep::Sweep::within(&link).is_some() {
        return Err(Error::Input("this is a sweep: give it to safelab sweep".into()));
    }
    let experiment = Experiment::parse(&link, &safelab_labs::catalogue())?;
    data.extend(read_data(&options.data, safelab_checkpoint::chosen_layer(&experiment))?);
    let request = Request {
        link,
        data: data.into(),
        confirmed: true,
        eager_gpu: options.eager_gpu,
        ..Request::default()
    };
    with_engine(safelab_labs::LABS, options.threads.count(), async |engine| {
        let report = engine.report(&request, &Bar::new()).await?;
        if options.svg.is_some() || options.export.is_some() {
            write_figures(engine, &request, &report, options).await?;
        }
        if let Some(path) = &options.save {
            write(path, &Saved { link: report.link.clone(), data: request.data.to_vec() }.to_json())?;
        }
        // Going through a value widens each f32, so the numbers are those that JavaScript callers get.
        Ok(match options.json {
            true => serde_json::json!(report).to_string(),
            false if options.csv => report.csv(&experiment).trim_end().into(),
            false => table::report(&experiment, &report),
        })
    })
}

async fn write_figures(
    engine: &Engine,
    request: &Request,
    report: &Report,
    options: &Options,
) -> Result<(), Error> {
    for spec in &engine.parse(&request.link)?.spec.figures {
        let figure = match report.figures.iter().find(|figure| figure.id == spec.id) {
            Some(figure) => figure.clone(),
            None => engine.scene(request, &spec.id, &Bar::new()).await?,
        };
        if let Some(folder) = &options.svg {
            let file = svg::document(&figure, &spec.title, &report.link, Theme::Light);
            write(&folder.join(format!("{}-{}.svg", report.lab, spec.id)), &file)?;
        }
        if let Some(folder) = &options.export {
            figure.files.iter().try_for_each(|file| write(&folder.join(&file.name), &file.bytes))?;
        }
    }
    Ok(())
}
