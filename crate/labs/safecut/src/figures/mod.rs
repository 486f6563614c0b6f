//! The figures. Scenes show the first seed.

mod layout;
mod maps;
mod rows;
mod summary;

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::Figure;

pub use layout::Layout;
pub use summary::Summary;

use crate::start::Start;

const SIDES: [&str; 2] = ["target", "peer"];

pub async fn scene(run: &Run<'_>, id: &str) -> Result<Figure, Error> {
    let start = Start::of(run, run.experiment.whole("seed"), &|share| run.progress(share)).await?;
    if id == "maps" { maps::maps(run, &start).await } else { rows::rows(run, &start).await }
}
