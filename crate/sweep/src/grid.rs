//! The cells of a sweep. Each is an ordinary link, so cells can run anywhere and be merged afterwards.

use safelab_experiment::{Catalogue, Error, Experiment, Kind, LabSpec, Report};

pub const MOST_CELLS: usize = 10_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Dimension {
    pub key: String,
    pub values: Vec<String>,
}

impl Dimension {
    /// Reads `c=0.2..0.7:6`, which is six values spaced as the setting's slider is, or `c=0.2,0.5`.
    pub fn parse(spec: &LabSpec, text: &str) -> Result<Self, Error> {
        let malformed = || Error::value("a swept setting", text, "like c=0.2..0.7:6 or c=0.2,0.5");
        let (key, values) = text.split_once('=').ok_or_else(malformed)?;
        let setting = spec.setting(key.trim())?;
        if setting.key == "preset" || matches!(setting.kind, Kind::Several(_) | Kind::Text) {
            return Err(Error::Input(format!("{} cannot be swept: sweep a number or a choice", setting.key)));
        }
        let texts: Vec<String> = match (values.split_once(".."), &setting.kind) {
            (Some((first, rest)), Kind::Number(range)) => {
                let (last, count) = rest.split_once(':').unwrap_or((rest, "9"));
                let count = count.trim().parse().ok().filter(|count| (2..=MOST_CELLS).contains(count));
                let count = count.ok_or_else(|| {
                    Error::value("the sweep", text, &format!("of 2 to {MOST_CELLS} values"))
                })?;
                let end = |text| setting.canonical(text)?.parse::<f64>().map_err(|_| malformed());
                let (first, last) = (end(first)?, end(last)?);
                let value = |step: usize| {
                    let share = step as f64 / (count - 1) as f64;
                    let by_ratio = range.log && first > 0.0 && last > 0.0;
                    let value = if by_ratio {
                        first * libm::pow(last / first, share)
                    } else {
                        first + (last - first) * share
                    };
                    if range.whole {
                        value.round().to_string()
                    } else {
                        format!("{:.5e}", (value * 1e12).round() / 1e12)
                    }
                };
                (0..count).map(value).collect()
            }
            _ => values.split(',').map(Into::into).collect(),
        };
        let values = texts.iter().map(|text| setting.canonical(text)).collect::<Result<_, _>>()?;
        Ok(Self::sorted(&setting.key, values))
    }

    fn sorted(key: &str, mut values: Vec<String>) -> Self {
        let size = |text: &String| text.parse().unwrap_or(f64::INFINITY);
        values.sort_by(|a, b| size(a).total_cmp(&size(b)).then(a.cmp(b)));
        values.dedup();
        Self { key: key.into(), values }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    pub experiment: Experiment,
    /// Absent until the cell has run.
    pub result: Option<Result<Report, Error>>,
}

impl Cell {
    pub fn report(&self) -> Option<&Report> {
        self.result.as_ref()?.as_ref().ok()
    }

    /// The link that reruns the cell, and checks the result if there is one.
    pub fn link(&self) -> String {
        self.report().map_or_else(|| self.experiment.link(), |report| report.link.clone())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sweep {
    pub dimensions: Vec<Dimension>,
    /// The first dimension varies fastest.
    pub cells: Vec<Cell>,
}

impl Sweep {
    /// The view keys of a sweep's link that hold what varies.
    pub const VIEW_KEYS: [&str; 2] = ["over", "and"];

    /// The route that reruns the whole sweep.
    pub fn link(&self) -> String {
        let mut base = self.cells[0].experiment.clone();
        let texts =
            self.dimensions.iter().map(|Dimension { key, values }| format!("{key}={}", values.join(",")));
        base.view = Self::VIEW_KEYS.map(String::from).into_iter().zip(texts).collect();
        format!("sweep/{}", base.link())
    }

    /// The experiment's link inside a sweep's, if `link` is one.
    pub fn within(link: &str) -> Option<&str> {
        link.split_once('#').map_or(link, |(_, route)| route).trim_start_matches('/').strip_prefix("sweep/")
    }

    pub fn new(base: &Experiment, dimensions: Vec<Dimension>) -> Result<Self, Error> {
        let keys: Vec<&str> = dimensions.iter().map(|dimension| dimension.key.as_str()).collect();
        if !matches!(keys[..], [_] | [_, _]) || keys.first() == keys.get(1) {
            return Err(Error::value(
                "the list of settings that vary",
                &keys.join(","),
                "one setting or two different ones",
            ));
        }
        let count = dimensions.iter().map(|dimension| dimension.values.len()).fold(1, usize::saturating_mul);
        if count > MOST_CELLS {
            return Err(Error::Input(format!("the sweep has {count} cells, and the limit is {MOST_CELLS}")));
        }
        let cell = |mut index: usize| {
            let mut experiment = base.clone();
            experiment.record = None;
            for Dimension { key, values } in &dimensions {
                experiment.set(key, &values[index % values.len()])?;
                index /= values.len();
            }
            Ok(Cell { experiment, result: None })
        };
        Ok(Self { cells: (0..count).map(cell).collect::<Result<_, Error>>()?, dimensions })
    }

    /// Puts reports back into a grid over whichever settings differ between them. Missing cells stay empty.
    pub fn merge(reports: Vec<Report>, catalogue: &Catalogue) -> Result<Self, Error> {
        let experiments = reports.iter().map(|report| Experiment::parse(&report.link, catalogue));
        let experiments = experiments.collect::<Result<Vec<_>, _>>()?;
        let base = experiments.first().ok_or_else(|| Error::Input("there are no reports to merge".into()))?;
        if let Some(other) = experiments.iter().find(|other| other.spec.id != base.spec.id) {
            return Err(Error::Input(format!(
                "the reports mix two labs, {} and {}",
                base.spec.id, other.spec.id
            )));
        }
        // Machines of one cluster may differ in whether they have a GPU.
        let keys = base.spec.settings.iter().map(|setting| &setting.key).filter(|key| *key != "backend");
        let dimension = |key: &String| {
            Dimension::sorted(key, experiments.iter().map(|each| each.text(key).into()).collect())
        };
        let mut sweep =
            Self::new(base, keys.map(dimension).filter(|dimension| dimension.values.len() > 1).collect())?;
        for (experiment, mut report) in experiments.iter().zip(reports) {
            let place = |index, Dimension { key, values }: &Dimension| {
                index * values.len()
                    + values.iter().take_while(|value| *value != experiment.text(key)).count()
            };
            let cell = &mut sweep.cells[sweep.dimensions.iter().rev().fold(0, place)];
            if cell.report().is_some_and(|earlier| earlier.digest != report.digest) {
                return Err(Error::Input(format!("two reports disagree about {}", cell.experiment.link())));
            }
            report.figures.clear();
            cell.result = Some(Ok(report));
        }
        Ok(sweep)
    }

    pub fn spec(&self) -> &'static LabSpec {
        self.cells[0].experiment.spec
    }

    /// A cell's place in words, such as `c = 0.3, sigma = 0.1`.
    pub fn place(&self, cell: &Cell) -> String {
        let parts = self
            .dimensions
            .iter()
            .map(|Dimension { key, .. }| format!("{key} = {}", cell.experiment.text(key)));
        parts.collect::<Vec<_>>().join(", ")
    }

    /// Tidy data: a row for each cell, method, metric and seed.
    pub fn csv(&self) -> String {
        let keys: String = self.dimensions.iter().map(|dimension| format!("{},", dimension.key)).collect();
        let mut text = format!("{keys}{}\n", Report::CSV_HEADER);
        for (cell, report) in self.cells.iter().filter_map(|cell| Some((cell, cell.report()?))) {
            let place: String =
                self.dimensions.iter().map(|each| format!("{},", cell.experiment.text(&each.key))).collect();
            text.extend(report.csv_rows(&cell.experiment).iter().map(|row| format!("{place}{row}\n")));
        }
        text
    }
}
