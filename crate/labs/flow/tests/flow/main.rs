mod claims;
mod digits;
mod gpu;
mod inputs;
mod oracles;
mod plain;
mod table;

use safelab_engine::native::with_engine;
use safelab_engine::{Lab, Silent};
use safelab_experiment::protocol::Request;
use safelab_experiment::{DataFile, Error, Report};
use safelab_figure::Figure;

static LABS: &[&Lab] = &[&safelab_flow::LAB];

/// One seed on the CPU, unless the settings say otherwise.
fn request(settings: &str, file: Option<&[u8]>) -> Request {
    let absent = |pair: &&str| !settings.contains(pair.split_inclusive('=').next().unwrap());
    let usual = ["seeds=1", "backend=cpu"].into_iter().filter(absent);
    let link = format!("flow?{}", usual.chain([settings]).collect::<Vec<_>>().join("&"));
    let data =
        file.map(|bytes| DataFile { name: "points.csv".into(), bytes: bytes.into() }).into_iter().collect();
    Request { link, data: std::sync::Arc::new(data), confirmed: true, ..Request::default() }
}

fn attempt(settings: &str, file: Option<&[u8]>) -> Result<Report, Error> {
    with_engine(LABS, None, async |engine| engine.report(&request(settings, file), &Silent).await)
}

fn run(settings: &str) -> Report {
    attempt(settings, None).unwrap()
}

fn scene(settings: &str, file: Option<&[u8]>, id: &str) -> Figure {
    with_engine(LABS, None, async |engine| engine.scene(&request(settings, file), id, &Silent).await).unwrap()
}

/// Unsafe %, valid % and the distance.
fn cell(report: &Report, method: &str) -> [f64; 3] {
    [("unsafe", 100.0), ("valid", 100.0), ("sliced_w2", 1.0)]
        .map(|(metric, scale)| scale * report.value(method, metric).unwrap())
}
