//! `safelab mark`

use std::path::{Path, PathBuf};

use safelab_engine::native::with_engine;
use safelab_engine::{Silent, Watcher};
use safelab_experiment::Error;
use safelab_experiment::protocol::Request;
use safelab_labs::{LABS, catalogue};
use safelab_lesson::{BUILT_IN, Lesson, Marks};

use crate::progress::Bar;
use crate::table::table;
use crate::{Threads, files};

#[derive(clap::Args)]
pub struct Options {
    /// The lesson that set the homework: a Markdown file, or the id of one that comes with safelab
    lesson: PathBuf,
    /// A CSV or text file with a student's link on each line
    class: PathBuf,
    /// Print CSV
    #[arg(long)]
    csv: bool,
    #[command(flatten)]
    threads: Threads,
}

fn lesson(path: &Path) -> Result<Lesson, Error> {
    let text = match BUILT_IN.iter().find(|(id, _)| path == Path::new(id) && !path.is_file()) {
        Some((_, text)) => (*text).into(),
        None => files::read_text(path)?,
    };
    Lesson::parse(&text, &catalogue()).map_err(|error| files::within(path, error))
}

pub fn mark(options: &Options) -> Result<String, Error> {
    let lesson = lesson(&options.lesson)?;
    let homework = lesson
        .homework()
        .ok_or_else(|| files::within(&options.lesson, Error::Input("it sets no homework".into())))?;
    let marks = Marks::read(homework, &files::read_text(&options.class)?, &catalogue());
    let mut marks = marks.map_err(|error| files::within(&options.class, error))?;
    with_engine(LABS, options.threads.count(), async |engine| {
        let bar = Bar::new();
        for row in 0..marks.rows.len() {
            // Unconfirmed, so that one student's settings cannot hold up the class for hours.
            if let Some(link) = marks.link(row) {
                marks.record(row, engine.report(&Request { link, ..Request::default() }, &Silent).await);
            }
            bar.progress(row as f64 / marks.rows.len() as f64);
        }
        Ok(())
    })?;
    if options.csv {
        return Ok(marks.csv().trim_end().into());
    }
    let marked = marks.table();
    // Control characters in a student's text would act on the terminal.
    let rows =
        marked.rows.iter().map(|row| row.iter().map(|cell| cell.replace(char::is_control, " ")).collect());
    Ok(table(&marked.columns.iter().map(String::as_str).collect::<Vec<_>>(), rows))
}
