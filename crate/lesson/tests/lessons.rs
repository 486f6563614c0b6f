use safelab_engine::native;
use safelab_experiment::Experiment;
use safelab_inspect::{Session, View, samples};
use safelab_labs::{LABS, catalogue};
use safelab_lesson::{BUILT_IN, HandIn, Lesson, Marks, Panel, Part, pack, unpack, without_notes};

const EXAMPLE: &str = include_str!("../../../examples/lesson.md");

fn parse(text: &str) -> Lesson {
    Lesson::parse(text, &catalogue()).unwrap()
}

#[test]
fn every_lab_has_a_ten_minute_lesson_and_the_class_takes_fifty() {
    let minutes = |id: &str| parse(BUILT_IN.iter().find(|lesson| lesson.0 == id).expect(id).1).minutes();
    assert!(catalogue().iter().all(|spec| minutes(&spec.id) == 10));
    assert_eq!(minutes("class"), 50);
}

/// The prose after each question takes its answer for granted.
#[test]
fn the_runs_give_the_answers_that_the_lessons_go_on_to_explain() {
    let answers: &[(&str, &[&str])] = &[
        ("bandit", &["linucb", "no-exploration", "0.7", "fails"]),
        ("lqr", &["unconstrained", "0", "lagrangian", "truncated", "fails"]),
        ("flow", &["10", "unedited", "vesflow", "20"]),
        ("ssm", &["100", "97", "no-recovery", "ssm"]),
        ("focal", &["62", "51", "focal", "awr"]),
        ("fa-sal", &["2.6", "one-step", "fa-sal", "one-step"]),
        ("fair-macpo", &["0.35", "safe-fair", "safe-fair", "1", "fails"]),
        ("inspect", &["36", "59", "50", "inconclusive"]),
        ("riskshield", &["100", "94", "full-trace", "20"]),
        ("protege", &["39", "outcome", "random", "96"]),
        ("sama", &["64", "sama", "lora", "fails", "fails"]),
        ("sage", &["98", "teacher", "control", "88"]),
        ("safepro", &["untuned", "mgda", "fails", "35"]),
        ("ssl-bias", &["1.7", "0.086", "70", "redrawn"]),
        ("course", &["linucb", "unconstrained", "one-step", "97", "focal", "safe-fair"]),
        ("safecut", &["0.8", "exchange", "88", "fails"]),
        ("class", &["linucb", "no-exploration", "0.7", "0", "truncated", "holds"]),
    ];
    let only = std::env::var("LABS").ok();
    for (id, text) in BUILT_IN.iter().filter(|(id, _)| only.as_ref().is_none_or(|only| only.contains(id))) {
        let (lesson, answers) = (parse(text), answers.iter().find(|entry| entry.0 == *id).expect(id).1);
        let asked: Vec<_> = lesson.parts().filter(|part| part.question().is_some()).collect();
        assert_eq!(asked.len(), answers.len(), "{id}");
        for (part, answer) in asked.into_iter().zip(answers) {
            let [(found, right), (_, wild)] = compare(part, [answer, "12345"]);
            assert!(right && !wild, "{id}: {}: {found}", part.question().unwrap().text);
        }
    }
}

fn compare(part: &Part, guesses: [&str; 2]) -> [(String, bool); 2] {
    match part {
        Part::Inspection(inspection) => {
            let (view, mut session) = (View::parse(&inspection.link).unwrap(), Session::default());
            session.load(samples::inputs(view.get("sample")).unwrap(), &mut |_, _| ());
            let report = serde_json::json!(session.report(&view).unwrap());
            guesses.map(|guess| inspection.compare(&report, guess).unwrap())
        }
        Part::Panel(Panel { experiment, question: Some(question), .. }) => {
            let report = native::report(LABS, &experiment.link()).unwrap();
            guesses.map(|guess| question.subject.compare(experiment, &report, guess))
        }
        _ => unreachable!("only these parts ask questions"),
    }
}

#[test]
fn predictions_are_read_as_students_type_them() {
    let read =
        ["0,7", "0,694", "1/4", "10 %", "132,000", "−1,234.5", "lots"].map(safelab_lesson::read_number);
    assert_eq!(read, [Some(0.7), Some(0.694), Some(0.25), Some(10.0), Some(132e3), Some(-1234.5), None]);
}

#[test]
fn a_broken_lesson_names_its_line() {
    let cases = [
        ("no title", "line 1: a lesson starts"),
        ("# T\n\ntext\n\n$\\nope$", "line 5: in a formula"),
        ("# T\n```panel\nshow: regret\n```", "line 2: this block needs a line that starts with link"),
        ("# T\n```panel\n\nlink: bandit?c=9\n```", "line 4: c is \"9\""),
        ("# T\n```panel\nlink: bandit\nshow: cart\n```", "line 4: the figure is \"cart\""),
        ("# T\n```panel\nlink: bandit\ncolour: red\n```", "line 4: a line here must start"),
        (
            "# T\n```panel\nlink: bandit\nask: Q\npredict: roful.regret\n```",
            "line 5: the method is \"roful\"",
        ),
        ("# T\n## S\n```homework\nlink: bandit\nchange: c\ngoal: epoch.regret = 1\n```", "line 6: the goal"),
        ("# T\n```inspect\nlink: inspect?url=https://example.org\n```", "line 3: the sample is"),
        ("# T\n```notes\n\n$\\nope$\n```", "line 4: in a formula"),
        ("# T\n- a\n  ```panel\n  link: bandit\n  ```", "line 3: this block cannot be inside"),
    ];
    for (text, start) in cases {
        for text in [text.into(), format!("\u{FEFF}{}", text.replace('\n', "\r\n"))] {
            let error = Lesson::parse(&text, &catalogue()).unwrap_err().to_string();
            assert!(error.starts_with(start), "{error}");
        }
    }
}

#[test]
fn a_lessons_text_stays_text() {
    let text = "# T\n<script>a</script>\n\nb <img src=x onerror=y> [c](javascript:d) ![e](https://example.org/f.png) $\\text{<b>}$";
    let Part::Prose(html) = parse(text).parts().next().unwrap().clone() else { panic!("no prose") };
    assert!(["<script", "<img", "<b>", "javascript"].iter().all(|markup| !html.contains(markup)), "{html}");
    assert!(html.contains("&lt;script&gt;"));
}

#[test]
fn a_lesson_travels_in_a_link_with_or_without_its_notes() {
    let packed = pack(EXAMPLE);
    assert_eq!(unpack(&packed).unwrap(), EXAMPLE);
    assert!((0..packed.len()).all(|end| unpack(&packed[..end]).is_err()));
    assert!(unpack(&pack(&"a".repeat(10_000_000))).is_err());
    let count = |text: &str| parse(text).parts().count();
    assert!(
        !without_notes(EXAMPLE).contains("Only you") && count(&without_notes(EXAMPLE)) == count(EXAMPLE) - 1
    );
}

#[test]
fn the_bandit_homework_starts_unmet_and_can_be_met_by_every_student() {
    let lesson = parse(BUILT_IN[0].1);
    let homework = lesson.homework().unwrap();
    for student in 0..30 {
        let mut experiment = homework.instance(&format!("s{student}")).unwrap();
        let met = ["0.1", "2"].map(|kappa| {
            experiment.set("kappa", kappa).unwrap();
            let report = native::report(LABS, &experiment.link()).unwrap();
            homework.goals.iter().all(|goal| goal.is_met(&report))
        });
        assert_eq!(met, [false, true], "s{student}");
    }
}

#[test]
fn marking_reruns_each_link_and_a_bad_one_fails_only_its_row() {
    let lesson = parse(EXAMPLE);
    let homework = lesson.homework().unwrap();
    let hand_in = |student: &str, owner: &str, answer: &str, changes: &[(&str, &str)]| {
        let mut experiment = homework.instance(owner).unwrap();
        changes.iter().for_each(|(key, value)| experiment.set(key, value).unwrap());
        let sealed =
            Experiment::parse(&native::report(LABS, &experiment.link()).unwrap().link, &catalogue()).unwrap();
        let hand_in =
            HandIn { student: student.into(), predictions: "1: epoch".into(), answer: answer.into() };
        format!("https://example.org/#/{}", hand_in.link(sealed))
    };
    let good = hand_in("s1", "s1", "=1+1, \"quoted\"", &[("kappa", "1")]);
    let mut forged = Experiment::parse(&hand_in("s2", "s2", "b", &[("kappa", "1")]), &catalogue()).unwrap();
    forged.set("kappa", "0").unwrap();
    let lines = [
        "Name;Link\r\ns0;could not do it".into(),
        format!("s1,\"{good}\",late"),
        format!("s2;{};", forged.link()),
        hand_in("s3", "s1", "c", &[("kappa", "1")]),
        hand_in("s4", "s4", "d", &[("kappa", "1"), ("sigma", "0.01")]),
        good[..good.len() - 30].into(),
        "s6,forgot".into(),
        format!("{},more", hand_in("S 1", "s1", "e", &[])),
    ];
    let mut marks = Marks::read(homework, &lines.join("\r\n"), &catalogue()).unwrap();
    for row in 0..marks.rows.len() {
        marks.link(row).into_iter().for_each(|link| marks.record(row, native::report(LABS, &link)));
    }
    let expected = [
        ("invalid", "no link"),
        ("met", "same student as line 9"),
        ("not met", "the rerun differs"),
        ("invalid", "for this student"),
        ("invalid", "sigma is \"0.01\""),
        ("invalid", "cut off"),
        ("invalid", "no link"),
        ("not met", "same student as line 3"),
    ];
    let rows = marks.table().rows;
    assert_eq!(rows.len(), expected.len());
    for (row, (result, remark)) in rows.iter().zip(expected) {
        assert!(row[2] == result && row[row.len() - 1].contains(remark), "{row:?}");
    }
    assert!(marks.csv().contains(r#""'=1+1, ""quoted""""#));
    for (top, rows) in [("s0, my link broke", 2), ("Week 3\nStudent;Homework link", 1)] {
        assert_eq!(Marks::read(homework, &format!("{top}\n{good}"), &catalogue()).unwrap().rows.len(), rows);
    }
}
