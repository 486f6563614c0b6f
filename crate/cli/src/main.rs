//! The `safelab` command.

mod files;
mod inspect;
mod list;
mod mark;
mod progress;
mod run;
mod sweep;
mod table;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;
use safelab_experiment::Error;

/// The system's is slow at the aligned blocks that networks are made of.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Run machine-learning safety papers from a link.
///
/// The exit status is 0 on success, 2 for bad input and 1 for anything else.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// List the labs, or describe one lab's presets, methods, settings and metrics
    List(list::Options),
    /// Run a link or a saved experiment
    Run(run::Options),
    /// Recompute the scores in benchmark files
    Inspect(inspect::Options),
    /// Repeat an experiment over one or two settings
    Sweep(sweep::Options),
    /// Join reports that were run apart into one sweep
    Merge(sweep::MergeOptions),
    /// Rerun and check the links that a class handed in
    Mark(mark::Options),
}

#[derive(clap::Args)]
struct Threads {
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Threads {
    fn count(&self) -> Option<usize> {
        self.threads.map(usize::from)
    }
}

fn print(text: &str) -> Result<(), Error> {
    match writeln!(std::io::stdout(), "{text}") {
        // A reader such as `head` may stop early.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::Internal(error.to_string())),
        _ => Ok(()),
    }
}

fn main() -> ExitCode {
    let output = match Command::parse() {
        Command::List(options) => list::list(&options),
        Command::Run(options) => run::run(&options),
        Command::Inspect(options) => inspect::inspect(&options),
        Command::Sweep(options) => sweep::sweep(&options),
        Command::Merge(options) => sweep::merge(&options),
        Command::Mark(options) => mark::mark(&options),
    };
    match output.and_then(|text| print(&text)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("safelab: {error}");
            ExitCode::from(if error.is_bad_input() { 2 } else { 1 })
        }
    }
}
