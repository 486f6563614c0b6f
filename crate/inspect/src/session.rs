//! The files that are open, and the runs that they hold.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::benchmarks::{self, Benchmark, Context, Tables};
use crate::input::{self, Blob, Consumer, Input, Json, Loader, Place, Record, Refusal};
use crate::run::Run;
use crate::screen::Selection;
use crate::{View, limits};

const PROBLEMS_IN_A_FILE: usize = 20;
const BYTES_BETWEEN_PROGRESS: u64 = 2 << 20;

pub struct Session {
    pub(crate) inputs: Vec<Input>,
    benchmarks: Vec<Box<dyn Benchmark>>,
    pub(crate) tables: Tables,
    pub(crate) attachments: BTreeMap<String, Blob>,
    pub(crate) problems: Vec<String>,
    /// Whether any file gave records and no problem.
    pub(crate) has_clean_file: bool,
    /// The names of the tools that ask for help. Trajectories are measured as they are read.
    asks: String,
    records: usize,
    runs: Option<(View, Rc<[Run]>)>,
    pub(crate) selection: Option<Rc<Selection>>,
}

impl Default for Session {
    fn default() -> Self {
        Self::new(&View::default())
    }
}

impl Session {
    pub fn new(view: &View) -> Self {
        Self {
            inputs: Vec::new(),
            benchmarks: benchmarks::all(),
            tables: Tables::new(view),
            attachments: BTreeMap::new(),
            problems: Vec::new(),
            has_clean_file: false,
            asks: view.setting("ask").into(),
            records: 0,
            runs: None,
            selection: None,
        }
    }

    /// Adds files. `progress` is told, now and then, what share of them has been read.
    pub fn load(&mut self, mut inputs: Vec<Input>, progress: &mut dyn FnMut(&mut Session, f64)) {
        // The order in which a browser or a shell lists files must not decide which duplicate counts.
        inputs.sort_by(|a, b| a.place.path.cmp(&b.place.path));
        let size = |input: &Input| input.blob.size().unwrap_or_default();
        let total = inputs.iter().map(size).sum::<u64>().max(1);
        let mut reading =
            Reading { session: self, progress, file: None, total, finished: 0, ahead: 0, unreported: 0 };
        for input in &inputs {
            input::open(input, &mut reading);
            (reading.finished, reading.ahead) = (reading.finished + size(input), 0);
        }
        reading.end_file();
        self.inputs.extend(inputs);
        self.forget();
    }

    /// Each names a file, and the line and cause where there are such.
    pub fn problems(&self) -> &[String] {
        &self.problems
    }

    fn forget(&mut self) {
        (self.runs, self.selection) = (None, None);
    }

    pub(crate) fn benchmark(&self, index: usize) -> &dyn Benchmark {
        self.benchmarks.get(index).map_or(&self.tables, |benchmark| &**benchmark)
    }

    pub(crate) fn context<'a>(&'a self, view: &'a View) -> Context<'a> {
        Context {
            view,
            attachments: &self.attachments,
            tables: &self.tables,
            spare_rows: limits::MISSING_ROWS.into(),
        }
    }

    pub(crate) fn runs(&mut self, view: &View) -> Rc<[Run]> {
        let settings = view.narrowed(&[]);
        if let Some((_, runs)) = self.runs.as_ref().filter(|(known, _)| *known == settings) {
            return runs.clone();
        }
        if view.setting("ask") != self.asks || !self.tables.were_read_for(view) {
            let inputs = std::mem::take(&mut self.inputs);
            *self = Self::new(view);
            self.load(inputs, &mut |_, _| ());
        }
        let (context, mut runs) = (self.context(view), Vec::new());
        self.tables.forget_claims();
        for index in 0..=self.benchmarks.len() {
            for mut run in self.benchmark(index).runs(&context) {
                run.finish(index);
                runs.push(run);
            }
        }
        name_apart(&mut runs);
        self.selection = None;
        self.runs.insert((settings, runs.into())).1.clone()
    }
}

fn name_apart(runs: &mut [Run]) {
    let counts = |runs: &[Run]| {
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        runs.iter().for_each(|run| *counts.entry(run.name.clone()).or_default() += 1);
        counts
    };
    let shared = counts(runs);
    for run in runs.iter_mut().filter(|run| shared[&run.name] > 1 && !run.qualifier.is_empty()) {
        run.name = format!("{} · {}", run.name, run.qualifier);
    }
    let mut shared = counts(runs);
    for run in runs.iter_mut().rev() {
        if let Some(count) = shared.get_mut(&run.name).filter(|count| **count > 1) {
            run.name = format!("{} ({count})", run.name);
            *count -= 1;
        }
    }
}

struct OpenFile {
    place: Rc<Place>,
    blob: Blob,
    /// That of its first record.
    benchmark: Option<usize>,
    problems: usize,
}

struct Reading<'a> {
    session: &'a mut Session,
    progress: &'a mut dyn FnMut(&mut Session, f64),
    file: Option<OpenFile>,
    total: u64,
    /// The bytes of the finished inputs, and of the records since.
    finished: u64,
    ahead: u64,
    unreported: u64,
}

impl Reading<'_> {
    fn end_file(&mut self) {
        if let Some(file) = self.file.take() {
            self.session.has_clean_file |= file.benchmark.is_some() && file.problems == 0;
        }
    }

    fn advance(&mut self, bytes: u64) {
        self.ahead += bytes;
        self.unreported += bytes;
        if self.unreported >= BYTES_BETWEEN_PROGRESS {
            self.unreported = 0;
            self.session.forget();
            (self.progress)(
                self.session,
                ((self.finished + self.ahead) as f64 / self.total as f64).min(0.99),
            );
            self.session.forget();
        }
    }
}

impl Loader for Reading<'_> {
    fn begin(&mut self, place: Place, file: &Blob) {
        self.end_file();
        self.file = Some(OpenFile { place: place.into(), blob: file.clone(), benchmark: None, problems: 0 });
    }

    fn attach(&mut self, place: Place, blob: Blob) {
        self.session.attachments.insert(place.path, blob);
    }

    fn refuse(&mut self, place: &Place, cause: String) {
        self.session.problems.push(format!("{}: {cause}", place.path));
    }
}

impl Consumer for Reading<'_> {
    fn record(&mut self, json: Json, body: Blob) -> Result<(), Refusal> {
        self.advance(json.raw().len() as u64);
        let (session, Some(file)) = (&mut *self.session, &mut self.file) else { return Ok(()) };
        session.records += 1;
        if session.records > limits::RECORDS {
            return Err(Refusal::Stop(format!(
                "the files hold more than the limit of {} records",
                limits::RECORDS
            )));
        }
        if file.problems >= PROBLEMS_IN_A_FILE {
            return Err(Refusal::Stop(format!("the file has {PROBLEMS_IN_A_FILE} faulty records by here")));
        }
        let record = Record { json, body, place: &file.place, file: &file.blob };
        let recognised =
            |&index: &usize| session.benchmarks.get(index).is_some_and(|each| each.recognises(&record));
        let found =
            file.benchmark.filter(recognised).or_else(|| (0..session.benchmarks.len()).find(recognised));
        let found = found.unwrap_or(session.benchmarks.len());
        let expected = *file.benchmark.get_or_insert(found);
        if found != expected {
            let [found, expected] = [found, expected].map(|index| session.benchmark(index).name());
            return Err(Refusal::Skip(format!(
                "the file mixes formats: it starts as {expected}, but this record reads as {found}"
            )));
        }
        let benchmark: &mut dyn Benchmark =
            session.benchmarks.get_mut(found).map_or(&mut session.tables, |each| &mut **each);
        benchmark.read(&record, &session.asks).map_err(Refusal::Skip)
    }

    fn keeps_together(&self, first: Json) -> bool {
        self.session.benchmarks.iter().any(|benchmark| benchmark.keeps_together(first))
    }

    fn problem(&mut self, line: usize, cause: String) {
        if let Some(file) = &mut self.file {
            file.problems += 1;
            self.session.problems.push(format!("{}: line {line}: {cause}", file.place.path));
        }
    }
}
