//! A link or a file gives a result or a bad-input error: never a panic, a hang or a huge allocation.
//!
//! Inputs are mutations of the project's own, and depend only on their round and on `FUZZ_SEED`.
//! `FUZZ_ROUNDS=N` tries N times as many, `FUZZ_TARGETS=a,b` picks targets, and `FUZZ_FILES=FOLDER` gives the
//! inspector more seeds. A full stack or heap cannot be caught, so this program runs them in a copy of itself.

mod faults;
mod inspector;
mod links;
mod mutate;
mod pack;
mod uploads;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use std::{alloc, env, fs, thread};

use mutate::Mutator;
use safelab_experiment::{DataFile, Error};

const MOST_BYTES: usize = 256 << 20;
/// As in WebAssembly.
const STACK_BYTES: usize = 1 << 20;
/// Only a guard against hangs: an input takes milliseconds.
const PATIENCE: Duration = Duration::from_secs(20);

#[global_allocator]
static HEAP: cap::Cap<alloc::System> = cap::Cap::new(alloc::System, usize::MAX);

type Files = Vec<DataFile>;

struct Seed {
    /// What the files are opened with. It is never mutated.
    link: String,
    files: Files,
    /// Wraps the files after they are mutated, so that checksums and lengths let the damage through.
    pack: fn(Files) -> Files,
}

struct Target {
    name: &'static str,
    rounds: u32,
    seeds: fn() -> Vec<Seed>,
    read: fn(&str, &[DataFile]) -> Result<(), Error>,
}

fn file(name: &str, bytes: impl AsRef<[u8]>) -> DataFile {
    DataFile { name: name.into(), bytes: bytes.as_ref().into() }
}

fn seed(link: &str, files: impl IntoIterator<Item = DataFile>) -> Seed {
    Seed { link: link.into(), files: files.into_iter().collect(), pack: |files| files }
}

fn text(file: &DataFile) -> String {
    String::from_utf8_lossy(&file.bytes).into()
}

fn own_file(path: &str) -> DataFile {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path);
    file(&path.file_name().unwrap().to_string_lossy(), fs::read(&path).unwrap())
}

fn number(variable: &str) -> u32 {
    env::var(variable).map_or(1, |text| text.parse().expect("a whole number"))
}

impl Target {
    fn mutator(&self) -> Mutator {
        Mutator::new(number("FUZZ_SEED"), self.name, (self.seeds)())
    }

    fn end(&self) -> u32 {
        self.rounds * number("FUZZ_ROUNDS")
    }

    /// In the copy: announces each round, and dies at the first fault.
    fn work(&self, first: u32) {
        let mutator = self.mutator();
        HEAP.set_limit(HEAP.allocated() + MOST_BYTES).unwrap();
        for round in first..self.end() {
            let (link, files) = mutator.input(round);
            eprintln!("round {round}");
            if let Err(error) = (self.read)(link, &files) {
                assert!(error.is_bad_input(), "not a bad-input error: {error}");
                assert!(!mutator.is_seed(round), "a seed is refused: {error}");
            }
        }
    }

    /// The round at which a copy that starts from `first` fails, and why.
    fn first_fault(&self, first: u32) -> Option<(u32, String)> {
        let (output, input) = std::io::pipe().unwrap();
        let mut copy = Command::new(env::current_exe().unwrap())
            .args(["--exact", "mutated_inputs_are_read_or_refused", "--nocapture"])
            .envs([("FUZZ_TARGETS", self.name), ("FUZZ_FROM", &first.to_string()), ("RUST_BACKTRACE", "0")])
            .stdout(std::process::Stdio::null())
            .stderr(input)
            .spawn()
            .unwrap();
        let (sender, lines) = channel();
        thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let (mut round, mut said) = (None, Vec::new());
        loop {
            match lines.recv_timeout(PATIENCE) {
                Ok(line) => match line.strip_prefix("round ").and_then(|round| round.parse().ok()) {
                    Some(next) => (round, said) = (Some(next), Vec::new()),
                    None => said.extend((!line.is_empty()).then_some(line)),
                },
                Err(RecvTimeoutError::Timeout) => {
                    said = vec!["it hangs".into()];
                    break copy.kill().unwrap();
                }
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        let cause = said.into_iter().take(2).collect::<Vec<_>>().join("\n");
        let has_failed = !copy.wait().unwrap().success();
        has_failed.then(|| (round.unwrap_or_else(|| panic!("{} did not start: {cause}", self.name)), cause))
    }

    /// One of each kind, with its input written out.
    fn faults(&self) -> Vec<String> {
        let (mut kinds, mut first) = (BTreeMap::new(), 0);
        while let Some((round, cause)) = self.first_fault(first) {
            first = round + 1;
            kinds.entry(cause.replace(char::is_numeric, "")).or_insert_with(|| {
                let name = format!("{}-{}-{round}", self.name, number("FUZZ_SEED"));
                let (folder, mutator) = (Path::new(env!("CARGO_TARGET_TMPDIR")).join(name), self.mutator());
                let (link, files) = mutator.input(round);
                fs::create_dir_all(&folder).unwrap();
                for DataFile { name, bytes } in files {
                    fs::write(folder.join(name.replace('/', "%2F")), bytes).unwrap();
                }
                let fault = format!("{} {link} on {}\n{cause}", self.name, folder.display());
                eprintln!("{fault}");
                fault
            });
        }
        eprintln!("{}: {} inputs", self.name, self.end());
        kinds.into_values().collect()
    }
}

#[test]
fn mutated_inputs_are_read_or_refused() {
    let only = env::var("FUZZ_TARGETS").ok();
    let targets = [links::TARGETS, uploads::TARGETS, inspector::TARGETS].into_iter().flatten();
    let mut targets = targets
        .filter(|target| only.as_ref().is_none_or(|only| only.split(',').any(|name| name == target.name)));
    if env::var("FUZZ_FROM").is_ok() {
        let target = targets.next().unwrap();
        let worker =
            thread::Builder::new().stack_size(STACK_BYTES).spawn(|| target.work(number("FUZZ_FROM")));
        return worker.unwrap().join().unwrap();
    }
    let faults: Vec<String> = targets.flat_map(Target::faults).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}
