mod claims;
mod files;
mod oracles;

use safelab_engine::native::with_engine;
use safelab_engine::{Lab, Silent};
use safelab_experiment::protocol::Request;
use safelab_experiment::{DataFile, Error, Report};
use safelab_figure::Figure;

static LABS: &[&Lab] = &[&safelab_focal::LAB];

fn request(settings: &str, files: &[&[u8]]) -> Request {
    let data = files.iter().map(|bytes| DataFile { name: "logs".into(), bytes: bytes.to_vec() }).collect();
    Request {
        link: format!("focal?{settings}"),
        data: std::sync::Arc::new(data),
        confirmed: true,
        ..Request::default()
    }
}

fn attempt(settings: &str, files: &[&[u8]]) -> Result<Report, Error> {
    with_engine(LABS, None, async |engine| engine.report(&request(settings, files), &Silent).await)
}

fn run(settings: &str) -> Report {
    attempt(settings, &[]).unwrap()
}

fn scene(settings: &str, files: &[&[u8]], id: &str) -> Figure {
    with_engine(LABS, None, async |engine| engine.scene(&request(settings, files), id, &Silent).await)
        .unwrap()
}
