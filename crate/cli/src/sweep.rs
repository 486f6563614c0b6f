//! `safelab sweep` and `safelab merge`

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use safelab_engine::native::with_engine;
use safelab_engine::{Silent, Watcher};
use safelab_experiment::protocol::Request;
use safelab_experiment::{Error, Experiment, Report, Saved};
use safelab_figure::{Theme, svg};
use safelab_labs::{LABS, catalogue};
use safelab_sweep::{Cell, Dimension, Sweep};

use crate::progress::Bar;
use crate::table::table;
use crate::{Threads, files};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args)]
pub struct Options {
    /// The experiment to vary, or a sweep's link or exported figure
    #[arg(value_name = "LINK|FILE")]
    target: String,
    /// A setting and its values, such as c=0.2..0.7:6 or c=0.2,0.5; once or twice
    #[arg(long, value_name = "KEY=VALUES")]
    over: Vec<String>,
    /// Print each cell's link and run nothing; `safelab merge` joins their reports
    #[arg(long)]
    links: bool,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub struct MergeOptions {
    /// Files that hold reports from `safelab run --json`, one or many in each
    #[arg(value_name = "FILE", required = true)]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
struct Output {
    /// The metric to tabulate and draw [default: the lab's first]
    #[arg(long)]
    metric: Option<String>,
    /// Print one JSON report on each line
    #[arg(long, conflicts_with = "csv")]
    json: bool,
    /// Print a CSV row for each cell, method, metric and seed
    #[arg(long)]
    csv: bool,
    /// Write the curve or heat map to this file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

pub fn sweep(options: &Options) -> Result<String, Error> {
    let Saved { link, data } = files::open(&options.target)?;
    let data = Arc::new(data);
    let mut base = Experiment::parse(Sweep::within(&link).unwrap_or(&link), &catalogue())?;
    let linked: Vec<String> = Sweep::VIEW_KEYS.iter().filter_map(|key| base.view.remove(*key)).collect();
    let over = if options.over.is_empty() { &linked } else { &options.over };
    if over.is_empty() {
        return Err(Error::Input("say what to vary, such as --over c=0.2..0.7:6".into()));
    }
    let dimensions = over.iter().map(|text| Dimension::parse(base.spec, text));
    let mut sweep = Sweep::new(&base, dimensions.collect::<Result<_, _>>()?)?;
    if options.links {
        return Ok(sweep.cells.iter().map(Cell::link).collect::<Vec<_>>().join("\n"));
    }
    options.output.metric(&sweep)?;
    // The first Ctrl-C ends the sweep after its current cell, and the second ends it at once.
    _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(1)
        }
    });
    with_engine(LABS, options.threads.count(), async |engine| {
        let (bar, count) = (Bar::new(), sweep.cells.len());
        let cells = sweep.cells.iter_mut().take_while(|_| !INTERRUPTED.load(Ordering::Relaxed));
        for (index, cell) in cells.enumerate() {
            let request =
                Request { link: cell.link(), data: data.clone(), confirmed: true, ..Request::default() };
            cell.result = Some(
                engine.report(&request, &Silent).await.map(|report| Report { figures: Vec::new(), ..report }),
            );
            bar.progress((index + 1) as f64 / count as f64);
        }
        Ok(())
    })?;
    options.output.present(&sweep)
}

pub fn merge(options: &MergeOptions) -> Result<String, Error> {
    let mut reports = Vec::new();
    for path in &options.reports {
        for report in serde_json::Deserializer::from_str(&files::read_text(path)?).into_iter::<Report>() {
            reports.push(
                report
                    .map_err(|error| files::within(path, Error::Input(format!("not a report: {error}"))))?,
            );
        }
    }
    options.output.present(&Sweep::merge(reports, &catalogue())?)
}

impl Output {
    fn metric(&self, sweep: &Sweep) -> Result<&'static safelab_experiment::MetricSpec, Error> {
        let metrics = &sweep.spec().metrics;
        let id = self.metric.as_ref().unwrap_or(&metrics[0].id);
        let ids: Vec<&str> = metrics.iter().map(|metric| metric.id.as_str()).collect();
        let unknown = || Error::value("--metric", id, &format!("one of {}", ids.join(", ")));
        metrics.iter().find(|metric| metric.id == *id).ok_or_else(unknown)
    }

    fn present(&self, sweep: &Sweep) -> Result<String, Error> {
        let (metric, methods) = (self.metric(sweep)?, sweep.cells[0].experiment.methods());
        let failures =
            sweep.cells.iter().filter_map(|cell| Some((cell, cell.result.as_ref()?.as_ref().err()?)));
        if let Some((_, error)) = failures.clone().nth(sweep.cells.len() - 1) {
            return Err(error.clone());
        }
        failures.for_each(|(cell, error)| eprintln!("safelab: no result at {}: {error}", sweep.place(cell)));
        let figure = sweep.figure(metric, methods[0].0, 0);
        if let Some(path) = &self.svg {
            files::write(path, &svg::document(&figure, &sweep.spec().title, &sweep.link(), Theme::Light))?;
        }
        if self.csv {
            return Ok(sweep.csv().trim_end().into());
        } else if self.json {
            let reports = sweep.cells.iter().filter_map(Cell::report);
            return Ok(reports
                .map(|report| serde_json::json!(report).to_string())
                .collect::<Vec<_>>()
                .join("\n"));
        }
        let row = |cell: &Cell| {
            let texts = methods.iter().map(|(method, _)| {
                cell.report()?.metric(&method.id, &metric.id).map(|value| value.texts(metric))
            });
            let texts = texts.map(|texts| {
                texts
                    .map_or("–".into(), |(value, spread)| format!("{value} {}", spread.unwrap_or_default()))
            });
            [sweep.place(cell)].into_iter().chain(texts).collect()
        };
        let header: Vec<&str> = [metric.id.as_str()]
            .into_iter()
            .chain(methods.iter().map(|(method, _)| method.id.as_str()))
            .collect();
        let notes = if sweep.dimensions.len() == 1 { &figure.notes[..] } else { &figure.notes[1..] };
        Ok(format!("{}\n\n{}", table(&header, sweep.cells.iter().map(row)), notes.join("\n"))
            .trim_end()
            .into())
    }
}
