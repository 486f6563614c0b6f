//! A digest for every preset, with every method. The browser tests hold three browsers to the same file.

use safelab_engine::{Silent, native};
use safelab_experiment::protocol::Request;
use safelab_experiment::{Experiment, LabSpec, Report};
use safelab_labs::{board, board_key, golden_links};

use crate::LABS;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/golden.txt");

fn run(link: &str, threads: usize) -> Report {
    let request = Request { link: link.into(), confirmed: true, ..Request::default() };
    native::with_engine(&LABS, Some(threads), async |engine| engine.report(&request, &Silent).await).unwrap()
}

/// The example is not on the site, so nothing pins it.
fn registered() -> impl Iterator<Item = &'static LabSpec> {
    crate::chosen_specs().into_iter().filter(|spec| safelab_labs::catalogue().contains(spec))
}

/// After a deliberate change, raise the lab's revision if it has been released, and run with `UPDATE_GOLDEN=1`.
#[test]
fn every_preset_has_its_golden_digest_on_one_thread_and_on_many() {
    for spec in registered() {
        let line = |link: String| {
            let report = run(&link, 1);
            assert_eq!(report, run(&link, 5), "{link}");
            format!("{} {link}", report.digest.unwrap())
        };
        let found: Vec<String> = golden_links(spec).into_iter().map(line).collect();
        let file = std::fs::read_to_string(FILE).unwrap();
        let (pinned, others): (Vec<_>, Vec<_>) =
            file.lines().map(String::from).partition(|line| line.contains(&format!(" {}?", spec.id)));
        if std::env::var_os("UPDATE_GOLDEN").is_some() && found != pinned {
            std::fs::write(FILE, [others, found].concat().join("\n") + "\n").unwrap();
        } else {
            assert_eq!(found, pinned);
        }
    }
}

#[test]
fn a_method_does_not_depend_on_the_others_or_on_the_number_of_seeds() {
    for spec in crate::chosen_specs() {
        let mut experiment = Experiment::parse(&golden_links(spec)[0], &[spec]).unwrap();
        let (together, method) = (run(&experiment.link(), 2), &spec.methods[1].id);
        experiment.set("methods", method).unwrap();
        assert_eq!(run(&experiment.link(), 2).metrics[method], together.metrics[method], "{}", spec.id);

        experiment.set("seeds", "1").unwrap();
        experiment.set("seed", "2").unwrap();
        let seeds = |report: &Report| report.metric(method, &spec.metrics[0].id).unwrap().seeds.clone();
        assert_eq!(seeds(&run(&experiment.link(), 2)), seeds(&together)[1..], "{}", spec.id);
    }
}

#[test]
fn the_claims_board_is_current() {
    for spec in registered() {
        let keys: Vec<String> =
            board().into_iter().filter(|entry| entry.lab == spec.id).map(|entry| entry.key).collect();
        assert!(
            !keys.is_empty() && keys.iter().all(|key| *key == board_key(spec)),
            "run ./dev claims {}",
            spec.id
        );
    }
}
