//! The `safelab` command.

mod list;
mod run;
mod table;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;
use safelab_experiment::Error;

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
    };
    match output.and_then(|text| print(&text)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("safelab: {error}");
            ExitCode::from(if error.is_bad_input() { 2 } else { 1 })
        }
    }
}
