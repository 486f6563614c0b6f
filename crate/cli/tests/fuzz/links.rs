//! Links, and whatever carries them: saved experiments, sweeps, lessons and class lists.

use std::sync::LazyLock;

use safelab_engine::{Engine, Job, Pool, Silent, Task};
use safelab_experiment::protocol::Request;
use safelab_experiment::{DataFile, Error, Experiment, Report, Saved, Timing, without_seal};
use safelab_figure::{Figure, Theme, svg};
use safelab_labs::{LABS, catalogue};
use safelab_lesson::{BUILT_IN, HandIn, Homework, Lesson, Marks, pack, read_number, unpack, without_notes};
use safelab_sweep::{Dimension, Sweep};

use crate::{Seed, Target, file, own_file, seed, text};

pub const TARGETS: &[Target] = &[
    Target {
        name: "links",
        rounds: 4000,
        seeds: links,
        read: |_, files| check(&text(&files[0]), &[]).map(drop),
    },
    Target { name: "scenes", rounds: 150, seeds: views, read: draw },
    Target { name: "sweeps", rounds: 300, seeds: sweeps, read: sweep },
    Target { name: "reports", rounds: 300, seeds: reports, read: merge },
    Target { name: "saved", rounds: 2000, seeds: saved, read: reopen },
    Target { name: "lessons", rounds: 1500, seeds: lessons, read: lesson },
    Target { name: "classes", rounds: 500, seeds: classes, read: mark },
];

const QUICK: &str = "bandit?horizon=64&seeds=2&methods=epoch";
/// A lab, and the keys that its scenes read as text.
const VIEWS: [(&str, &str); 10] = [
    ("bandit?horizon=256", "view.step=3&view.method=epoch"),
    ("lqr?iterations=2", "view.state=0.5,-1&view.iteration=1"),
    (
        "lqr?iterations=2&plant=matrices",
        "A=[[1, 0.2], [0, 1]]&B=0.02:0.2&Q=1 2&R=0.1&inputs=1&kicks=0&start=0&spread=1&states=p v&limits=|v| <= 2; -8 <= p + 3*v <= 8",
    ),
    ("flow?", "drawing=dAAzz.uUUaa.sVV.e00&view.point=0.5,0.25&view.step=2"),
    ("fa-sal?", "view.moves=0,1&view.round=3&view.valve=1"),
    (
        "riskshield?",
        "trace=acquire A, copy A B, inspect C x20, spend D 0.45, emit B&view.moves=acquire_A,emit_A&view.step=2",
    ),
    ("ssm?", "view.state=0.5,0.5&view.velocity=0&view.look=1"),
    ("focal?", "view.state=0.5,0.5&view.velocity=0&view.look=1"),
    ("safecut?", "view.sample=0.5,0.5&view.when=before"),
    ("ssl-bias?", "view.guess=a&view.moment=2"),
];

struct InPlace;

impl Pool for InPlace {
    fn workers(&self) -> usize {
        1
    }

    fn compute(&self, jobs: Vec<Job>, _: bool) -> Task<'_, Vec<Vec<u8>>> {
        Box::pin(async move { jobs.iter().map(|job| job.run(LABS)).collect() })
    }
}

thread_local! {
    /// Its cache makes every view of a run after the first cheap.
    static ENGINE: Engine = Engine::new(LABS, InPlace);
}

fn request(link: String) -> Request {
    Request { link, ..Request::default() }
}

fn report(link: String) -> Report {
    ENGINE.with(|engine| pollster::block_on(engine.report(&request(link), &Silent))).unwrap()
}

/// The estimated seconds of a link that its lab accepts.
pub fn check(link: &str, files: &[DataFile]) -> Result<f64, Error> {
    without_seal(link)?;
    let experiment = Experiment::parse(link, &catalogue())?;
    let lab = LABS.iter().find(|lab| lab.spec.id == experiment.spec.id).unwrap();
    Ok((lab.check)(&experiment, files)?.seconds)
}

fn one_each(name: &str, texts: impl IntoIterator<Item = String>) -> Vec<Seed> {
    texts.into_iter().map(|text| seed("", [file(name, text)])).collect()
}

fn links() -> Vec<Seed> {
    let presets = catalogue().into_iter().flat_map(|spec| {
        spec.presets.iter().map(move |preset| Experiment::preset(spec, &preset.id).unwrap().link())
    });
    let views = VIEWS.map(|(link, keys)| format!("{link}&{keys}"));
    one_each(
        "link",
        presets.chain(views).chain([format!("https://example.com/#/{}", report(QUICK.into()).link)]),
    )
}

fn views() -> Vec<Seed> {
    let pair = |pair: &str| pair.split_once('=').map(|(key, value)| file(key, value));
    VIEWS.map(|(link, keys)| seed(link, keys.split('&').filter_map(pair))).into()
}

/// Each file is the value of the key that it is named after.
fn draw(link: &str, values: &[DataFile]) -> Result<(), Error> {
    let spec = Experiment::parse(link, &catalogue())?.spec;
    let mut experiment = Experiment::parse(&format!("{link}&{}&seeds=1&backend=cpu", spec.short), &[spec])?;
    let usual_seconds = check(&experiment.link(), &[])?;
    for value in values {
        match value.name.strip_prefix("view.") {
            Some(key) => _ = experiment.view.insert(key.into(), text(value)),
            None => experiment.set(&value.name, &text(value))?,
        }
    }
    if check(&experiment.link(), &[])? > 1.0 + usual_seconds {
        return Ok(());
    }
    let mut live = spec.figures.iter().filter(|figure| figure.timing == Timing::Live);
    live.try_for_each(|figure| scene(&experiment.link(), &[], &figure.id))
}

pub fn scene(link: &str, files: &[DataFile], id: &str) -> Result<(), Error> {
    let request = Request { data: files.to_vec().into(), ..request(link.into()) };
    let figure = ENGINE.with(|engine| pollster::block_on(engine.scene(&request, id, &Silent)))?;
    svg::document(&figure, "", "", Theme::Light);
    Ok(())
}

fn sweeps() -> Vec<Seed> {
    let links = [
        "#/sweep/bandit?view.over=c=0.2..0.7:6&view.and=sigma=0.1,0.3",
        "sweep/bandit?view.over=horizon=2^6..2^12:4",
        "sweep/lqr?view.over=objective=average,discounted&view.and=v_max=1..3",
    ];
    one_each("link", links.map(String::from))
}

fn present(sweep: &Sweep) {
    let figure = sweep.figure(&sweep.spec().metrics[0], sweep.cells[0].experiment.methods()[0].0, 0);
    svg::document(&figure, &sweep.csv(), &sweep.link(), Theme::Light);
}

fn sweep(_: &str, files: &[DataFile]) -> Result<(), Error> {
    let link = text(&files[0]);
    let base = Experiment::parse(Sweep::within(&link).unwrap_or(&link), &catalogue())?;
    let texts = Sweep::VIEW_KEYS.iter().filter_map(|key| base.view.get(*key));
    let dimensions = texts.map(|text| Dimension::parse(base.spec, text)).collect::<Result<_, _>>()?;
    Sweep::new(&base, dimensions).map(|sweep| present(&sweep))
}

fn reports() -> Vec<Seed> {
    let saved = |keys: &&str| {
        let report = Report { figures: Vec::new(), ..report(format!("{QUICK}&{keys}")) };
        let report = Report { link: without_seal(&report.link).unwrap(), ..report };
        file(keys, serde_json::to_string(&report).unwrap())
    };
    let cells = ["c=0.4", "c=0.5", "c=0.5&sigma=0.3"];
    vec![seed("", cells[..2].iter().map(saved)), seed("", cells.iter().map(saved))]
}

fn merge(_: &str, files: &[DataFile]) -> Result<(), Error> {
    let reports = files.iter().filter_map(|file| serde_json::from_slice(&file.bytes).ok());
    Sweep::merge(reports.collect(), &catalogue()).map(|sweep| present(&sweep))
}

fn saved() -> Vec<Seed> {
    let link = report(QUICK.into()).link;
    let json = Saved { link: link.clone(), data: vec![file("points.csv", "x,y\n1,2\n")] }.to_json();
    let svg = svg::document(&Figure::new("empty", Vec::new()), "A title", &link, Theme::Light);
    let length = (8 + link.len() as u32).to_be_bytes();
    let png = [b"\x89PNG\r\n\x1A\n", &length[..], b"tEXtsafelab\0", link.as_bytes(), &[0; 4]].concat();
    [json.into(), svg.into(), png, link.into()].map(|bytes: Vec<u8>| seed("", [file("saved", bytes)])).into()
}

fn reopen(_: &str, files: &[DataFile]) -> Result<(), Error> {
    Experiment::parse(&Saved::read("saved", &files[0].bytes)?.link, &catalogue()).map(drop)
}

fn lessons() -> Vec<Seed> {
    let maths = r"# Maths $\frac{a}{b}$
$x_1^2$ $\sqrt[3]{x}$ $\left(x\right)$ $\text{é}$ $\hat x$ $$\begin{pmatrix}a&b\\c&d\end{pmatrix}$$

| a | [b][c] |
|---|---|
| ![d](#/) | <i> |

[c]: https://example.com
";
    let mut seeds =
        one_each("lesson.md", BUILT_IN.iter().map(|lesson| lesson.1).chain([maths; 4]).map(String::from));
    seeds.push(seed("", [own_file("examples/lesson.md")]));
    seeds.push(Seed {
        pack: |files| vec![file("link", pack(&text(&files[0])))],
        ..seed("", [file("", maths)])
    });
    seeds
}

fn lesson(_: &str, files: &[DataFile]) -> Result<(), Error> {
    let text = if files[0].name == "link" { unpack(&text(&files[0]))? } else { text(&files[0]) };
    without_notes(&text);
    let lesson = Lesson::parse(&text, &catalogue())?;
    lesson.homework().map_or(Ok(()), |homework| homework.instance("Ada").map(drop))
}

pub static HOMEWORK: LazyLock<Homework> = LazyLock::new(|| {
    Lesson::parse(&text(&own_file("examples/lesson.md")), &catalogue()).unwrap().homework().unwrap().clone()
});

fn classes() -> Vec<Seed> {
    let link = |student: &str| {
        let hand_in =
            HandIn { student: student.into(), predictions: "2/3".into(), answer: "=Because".into() };
        hand_in.link(HOMEWORK.instance(student).unwrap())
    };
    let (ada, bo) = (link("Ada"), link("Bo"));
    one_each(
        "class.csv",
        [format!("Week 1\r\nname,link\r\nAda,\"{ada}\"\r\nBo,{bo}&rev=1,late\r\n1,000\r\n"), ada],
    )
}

fn mark(_: &str, files: &[DataFile]) -> Result<(), Error> {
    let list = text(&files[0]);
    list.lines().for_each(|guess| _ = read_number(guess));
    Marks::read(&HOMEWORK, &list, &catalogue()).map(|marks| _ = marks.csv())
}
