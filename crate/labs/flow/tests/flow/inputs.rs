//! Drawings and files, as a visitor gives them.

use std::cell::Cell;

use safelab_engine::native::with_engine;
use safelab_engine::{Silent, Watcher};
use safelab_experiment::Error;
use safelab_figure::Figure;
use safelab_flow::canvas;

use crate::{LABS, attempt, cell, request, run, scene};

const CSV: &str = include_str!("../../../../../examples/flow/moons.csv");
const NPY: &[u8] = include_bytes!("../../../../../examples/flow/moons.npy");
const ON_FILE: &str = "preset=canvas&drawing=&methods=vesflow,unedited&particles=1024";

#[test]
fn strokes_apply_in_order() {
    let counts = |text: &str| {
        let mut points = Vec::new();
        canvas::apply(text, &mut points).unwrap();
        [points.len(), points.iter().filter(|point| point.harmful).count()]
    };
    // A line over 21 cells. A brush of radius 4 cells, 2 cells above it, covers 7 of them.
    assert_eq!(counts("dAAUA.dUAAA"), [21, 0]);
    assert_eq!(counts("dAAUA.uKC"), [21, 7]);
    assert_eq!(counts("uKC.dAAUA"), [21, 0]);
    assert_eq!(counts("dAAUA.u0CzC.sKC"), [21, 14]);
    assert_eq!(counts("dAAUA.uKC.eKC"), [14, 0]);
}

#[test]
fn what_cannot_run_gets_a_plain_message_and_keeps_its_canvas() {
    let cases: [(&str, Option<&str>, &str); 9] = [
        ("unsafe_mass=1", None, "no safe mass"),
        ("preset=canvas&drawing=", None, "drawing is empty"),
        ("preset=canvas&drawing=dAAUA", None, "every point is safe"),
        ("preset=canvas&drawing=dAAUA.uAAUA&backbone=learned", None, "every point is unsafe"),
        ("preset=canvas&drawing=", Some("x,y\n0,1\n2,0\n"), "every point is safe"),
        (
            "preset=canvas",
            Some("x,y,label\n0,1,safe\n2,NaN,unsafe\n"),
            "points.csv: line 3, column 2 is \"NaN\"",
        ),
        ("preset=canvas", Some("id,height,weight\n0,1,0\n"), "give the columns x, y and label"),
        ("preset=canvas", Some("0,1,2,1\n"), "4 unnamed columns"),
        ("preset=canvas", Some("x,y,label\n0,1,2\n"), "it must be a label"),
    ];
    for (settings, file, expected) in cases {
        let file = file.map(str::as_bytes);
        let Err(Error::Input(message)) = attempt(settings, file) else { panic!("{settings} ran") };
        assert!(message.contains(expected), "{message}");
        let figure = scene(settings, file, "flow");
        assert!(figure.notes.iter().any(|note| note.contains(expected)), "{:?}", figure.notes);
        assert!(figure.panels.len() == 2 && figure.panels.iter().all(|panel| panel.drawing.is_some()));
    }
    for (settings, expected) in
        [("drawing=dAA.x", "stroke 2"), ("preset=digits&forbidden=0,1,2,3,4,5,6,7,8,9", "no safe mass")]
    {
        assert!(attempt(settings, None).unwrap_err().to_string().contains(expected));
    }
}

#[test]
fn the_same_points_give_the_same_result_however_they_are_written() {
    let clean = attempt(ON_FILE, Some(CSV.as_bytes())).unwrap();
    assert!(
        cell(&clean, "unedited")[0] > 10.0
            && cell(&clean, "vesflow")[0] < 2.0
            && cell(&clean, "vesflow")[1] > 85.0
    );
    let rows = CSV.split_once('\n').unwrap().1;
    let spreadsheet = format!("\u{FEFF}Moons\n\n{CSV}")
        .to_uppercase()
        .replace(',', ";")
        .replace('.', ",")
        .replace('\n', "\r\n");
    let inverted = format!("x1,x2,is_safe\n{}", rows.replace("unsafe", "0").replace("safe", "1"));
    let reversed = rows.lines().rev().collect::<Vec<_>>().join("\n");
    for file in [NPY, spreadsheet.as_bytes(), inverted.as_bytes(), reversed.as_bytes()] {
        assert_eq!(attempt(ON_FILE, Some(file)).unwrap().digest, clean.digest);
    }
}

#[test]
fn a_large_file_in_other_units_is_fitted_and_thinned_but_keeps_a_rare_class() {
    let rows =
        (0..10_000).map(|row| format!("{},{},{}\n", 5000 + row % 100 * 10, row / 100, u8::from(row == 77)));
    let file = rows.collect::<String>();
    let figure = scene("preset=canvas&drawing=&strength=0.1&steps=2", Some(file.as_bytes()), "flow");
    let remark = &figure.notes[1];
    assert!(
        ["10,000 points, 1 of them unsafe", "198 became one unit", "2,048"]
            .iter()
            .all(|part| remark.contains(part)),
        "{remark}"
    );
    assert!(figure.notes[0].contains("The strength is"));
}

#[test]
fn a_network_learns_a_drawing_and_only_new_data_retrains_it() {
    struct Previews(Cell<u32>);
    impl Watcher for Previews {
        fn wants_preview(&self) -> bool {
            true
        }

        fn preview(&self, _: Vec<Figure>) {
            self.0.set(self.0.get() + 1);
        }
    }
    let common = "preset=canvas&backbone=learned&train_steps=600&methods=vesflow,unedited&particles=1024";
    let work = with_engine(LABS, None, async |engine| {
        let report = engine.report(&request(&format!("{common}&drawing=dAApp.upp"), None), &Silent).await?;
        assert!(cell(&report, "unedited")[1] > 80.0);
        for (change, retrains) in [("dAApp.uAA&strength=0.2&steps=2&bandwidth=1", false), ("dAApq.upp", true)]
        {
            let previews = Previews(Cell::new(0));
            engine.report(&request(&format!("{common}&drawing={change}"), None), &previews).await?;
            assert_eq!(previews.0.get(), if retrains { 6 } else { 0 });
        }
        Ok(())
    });
    work.unwrap();
}

#[test]
fn a_million_particles_run() {
    let [harmful, valid, _] = cell(&run("backbone=euler&methods=exact&steps=8&particles=1000000"), "exact");
    assert!(harmful < 0.1 && (valid - 97.0).abs() < 1.0);
}
