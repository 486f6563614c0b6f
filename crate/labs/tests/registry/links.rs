use proptest::prelude::*;
use safelab_experiment::{DataFile, Error, Experiment, Processor, Report, Samples, Saved, without_seal};

use crate::arbitrary::{experiments, runner};
use crate::catalogue;

fn parse(link: &str) -> Result<Experiment, Error> {
    Experiment::parse(link, &catalogue())
}

/// A copied link, with long values standing in for results.
fn sealed(experiment: &Experiment) -> String {
    let mut samples = Samples::default();
    for (method, _) in experiment.methods() {
        experiment
            .spec
            .metrics
            .iter()
            .for_each(|metric| samples.insert(&method.id, &metric.id, Ok(vec![-0.012_345])));
    }
    Report::new(experiment, Processor::Cpu, &samples).link
}

#[test]
fn links_round_trip_exactly() {
    for lab in crate::chosen() {
        let property = |(mut experiment, view): (Experiment, String)| {
            experiment.view.insert("note".into(), view);
            prop_assert_eq!(
                &parse(&format!("https://example.org/a/b/?x=1#/{}", experiment.link())).unwrap(),
                &experiment
            );
            let copy = sealed(&experiment);
            prop_assert_eq!(parse(&copy).unwrap().link(), copy);
            Ok(())
        };
        runner(200).run(&(experiments(lab), ".{0,12}"), property).unwrap();
    }
}

#[test]
fn a_presets_link_is_short_and_survives_markdown() {
    for spec in crate::chosen_specs() {
        for preset in &spec.presets {
            let link = sealed(&Experiment::preset(spec, &preset.id).unwrap());
            assert!(link.len() < 600, "{link}");
            assert!(
                link.chars().all(|letter| letter.is_ascii_alphanumeric() || "?&=-.,:_%".contains(letter)),
                "{link}"
            );
            assert!(link.ends_with(|letter: char| letter.is_ascii_digit()));
        }
    }
}

#[test]
fn a_bad_link_gets_a_message_that_names_the_cause() {
    let cases = [
        ("bandit?colour=red", "unknown key \"colour\""),
        ("bandit?c=NaN", "c is \"NaN\", but it must be a number from 0.01 to 4"),
        ("bandit?c=inf", "c is \"inf\""),
        ("bandit?c=-1", "from 0.01 to 4"),
        ("bandit?c=0,5", "c is \"0,5\""),
        ("bandit?c", "c is \"\""),
        ("bandit?seeds=1.5", "a whole number from 1 to 65536"),
        ("bandit?horizon=2^99", "horizon is \"2^99\""),
        ("bandit?methods=epoch,magic", "methods names \"magic\""),
        ("bandit?preset=square", "one of disc-tight"),
        ("bandit?c=0.5&c=0.6", "twice"),
        ("bandit?v=2&new=1", "newer version"),
        ("bandit?saw=regret", "saw is \"regret\""),
        ("roulette", "unknown lab \"roulette\""),
        (&format!("bandit?c={}", "1".repeat(1 << 20)), "too long"),
    ];
    for (link, cause) in cases {
        let error = parse(link).unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn any_cut_or_edit_of_a_copied_link_is_named() {
    let link = sealed(&parse("bandit?c=0.6").unwrap());
    for end in link.find("sum=").unwrap() + 3..link.len() {
        assert!(parse(&link[..end]).unwrap_err().to_string().contains("cut off"), "{}", &link[..end]);
    }
    let edited = link.replace("c=0.6", "c=0.7");
    assert!(parse(&edited).unwrap_err().to_string().contains("edited"));
    assert_eq!(parse(&without_seal(&edited).unwrap()).unwrap().number("c"), 0.7);
    for harmless in [link.replace(',', "%2C"), format!("{link}&view.step=3"), format!("  {link}\r\n")] {
        assert_eq!(parse(&harmless).unwrap().record, parse(&link).unwrap().record);
    }
}

#[test]
fn no_text_makes_the_parser_panic() {
    let property = |text: String| {
        prop_assert!(parse(&text).err().is_none_or(|error| error.is_bad_input()));
        Ok(())
    };
    runner(2000)
        .run(
            &"(bandit|lqr|#/|.)\\?((c|v|sum|saw|rev|seeds|view\\.|.)=?(%.{0,2}|2\\^.{0,2}|.{0,4})&?){0,5}",
            property,
        )
        .unwrap();
}

#[test]
fn a_saved_experiment_keeps_its_link_and_data() {
    let saved = Saved {
        link: "bandit?c=0.6".into(),
        data: vec![DataFile { name: "é\".csv".into(), bytes: (0..=255).collect() }],
    };
    let from_notepad = format!("\u{FEFF}{}", saved.to_json().replace('\n', "\r\n"));
    assert_eq!(Saved::read("a.json", from_notepad.as_bytes()), Ok(saved.clone()));
    let cut = Saved::read("a.json", &saved.to_json().as_bytes()[..40]).unwrap_err().to_string();
    assert!(cut.contains("a.json") && cut.contains("line 3"), "{cut}");
}
