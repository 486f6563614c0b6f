//! `safelab run`

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use safelab_engine::native::with_engine;
use safelab_engine::{Engine, Watcher};
use safelab_experiment::protocol::Request;
use safelab_experiment::{DataFile, Error, MAX_DATA_BYTES, Report, Saved};
use safelab_figure::{Theme, svg};

use crate::table;

#[derive(clap::Args)]
pub struct Options {
    /// A full URL, a saved experiment, or just 'bandit?c=0.6'
    #[arg(value_name = "LINK|FILE")]
    target: String,
    /// A data file, for a lab that takes one; may be repeated
    #[arg(long, value_name = "PATH")]
    data: Vec<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Write every figure into this folder as SVG
    #[arg(long, value_name = "FOLDER")]
    svg: Option<PathBuf>,
    /// Write the settings and data as a saved experiment
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Let backend=auto take any GPU adapter for any job, to test that path
    #[arg(long)]
    eager_gpu: bool,
}

/// Drawn on standard error, when that is a terminal and the work has lasted a moment.
struct Bar(ProgressBar);

impl Bar {
    const STEPS: u64 = 1000;

    fn new() -> Self {
        let style =
            ProgressStyle::with_template("{bar:40} {percent}%, {eta} left").expect("the template is valid");
        Self(ProgressBar::new(Self::STEPS).with_style(style))
    }
}

impl Watcher for Bar {
    fn progress(&self, share: f64) {
        if self.0.elapsed() > Duration::from_millis(300) {
            self.0.set_position((share * Self::STEPS as f64) as u64);
        }
    }
}

pub fn run(options: &Options) -> Result<String, Error> {
    let Saved { link, mut data } = open(&options.target)?;
    for path in &options.data {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into();
        data.push(DataFile { name, bytes: read(path, MAX_DATA_BYTES)? });
    }
    let request = Request { link, data, confirmed: true, eager_gpu: options.eager_gpu, ..Request::default() };
    with_engine(safelab_labs::LABS, options.threads.map(usize::from), async |engine| {
        let report = engine.report(&request, &Bar::new()).await?;
        if let Some(folder) = &options.svg {
            write_figures(engine, &request, &report, folder).await?;
        }
        if let Some(path) = &options.save {
            write(path, &Saved { link: report.link.clone(), data: request.data.clone() }.to_json())?;
        }
        // Going through a value widens each f32, so the numbers are those that JavaScript callers get.
        Ok(match options.json {
            true => serde_json::json!(report).to_string(),
            false => table::report(&engine.parse(&request.link)?, &report),
        })
    })
}

fn open(target: &str) -> Result<Saved, Error> {
    let path = Path::new(target);
    let names_file = !target.contains(['?', '#']) && (path.extension().is_some() || path.is_file());
    if names_file {
        Saved::read(target, &read(path, Saved::MAX_BYTES)?)
    } else {
        Ok(Saved { link: target.into(), data: Vec::new() })
    }
}

fn read(path: &Path, limit: usize) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    fs::File::open(path)
        .and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::Input(format!("cannot read {}: {error}", path.display())))?;
    if bytes.len() > limit {
        return Err(Error::Input(format!("{} exceeds the limit of {} MiB", path.display(), limit >> 20)));
    }
    Ok(bytes)
}

fn write(path: &Path, text: &str) -> Result<(), Error> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(path, text))
        .map_err(|error| Error::Internal(format!("cannot write {}: {error}", path.display())))
}

async fn write_figures(
    engine: &Engine,
    request: &Request,
    report: &Report,
    folder: &Path,
) -> Result<(), Error> {
    for spec in &engine.parse(&request.link)?.spec.figures {
        let figure = match report.figures.iter().find(|figure| figure.id == spec.id) {
            Some(figure) => figure.clone(),
            None => engine.scene(request, &spec.id, &Bar::new()).await?,
        };
        let file = svg::document(&figure, &spec.title, &report.link, Theme::Light);
        write(&folder.join(format!("{}-{}.svg", report.lab, spec.id)), &file)?;
    }
    Ok(())
}
