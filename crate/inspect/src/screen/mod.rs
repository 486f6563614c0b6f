//! What the page asks a session, and the parts of the screen that come back.

pub(crate) mod charts;
mod compare;
mod export;
mod instance;
mod listing;
mod seal;
mod summary;

use std::rc::Rc;

use safelab_experiment::ClaimResult;
use safelab_figure::Theme;
use serde::{Deserialize, Serialize};

pub(crate) use self::listing::Selection;
use crate::html::Html;
use crate::run::Run;
pub use crate::sheet::Tone;
use crate::{Kind, Session, View};

/// The room that a part has, and its theme.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub width: f32,
    pub is_dark: bool,
}

impl Frame {
    fn html(self) -> Html {
        Html::new(self.width, if self.is_dark { Theme::Dark } else { Theme::Light })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    Summary(Frame),
    Rows {
        start: usize,
        count: usize,
    },
    Groups,
    Instance(Frame),
    /// The link to share, with the files' hashes and the scores seen.
    Link,
    Csv,
    Report,
    /// The instances with these ids, as the body of a page.
    Excerpt(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    Summary(Box<Summary>),
    Rows(Rows),
    Text(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// Empty when nothing is loaded.
    pub runs: Vec<String>,
    pub run: String,
    pub benchmark: String,
    /// The other runs of the same benchmark.
    pub rivals: Vec<String>,
    pub cards: Vec<Card>,
    pub notes: Vec<String>,
    pub problems: Vec<String>,
    pub claims: Vec<ClaimResult>,
    pub controls: Vec<Control>,
    /// As HTML.
    pub overview: String,
    pub labels: Vec<String>,
    pub numbers: Vec<String>,
    pub verdicts: Vec<Chip>,
    /// For a link that records files: whether those loaded are the same, and in words.
    pub seal: Option<(bool, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub id: String,
    pub name: String,
    pub help: String,
    pub value: String,
    pub interval: String,
    pub filter: String,
    /// How it stands to the file's own figure.
    pub check: Option<(Tone, String)>,
    pub is_defined: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Control {
    pub key: String,
    pub label: String,
    pub default: String,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chip {
    pub text: String,
    pub tone: Tone,
    pub filter: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rows {
    pub total: usize,
    pub matched: usize,
    pub start: usize,
    pub rows: Vec<Row>,
    /// Where the open instance is among those that match.
    pub position: Option<usize>,
    /// What is wrong with the filter.
    pub refusal: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    pub summary: String,
    pub verdict: String,
    pub tone: Tone,
    /// Its values in the columns by which the list is grouped and sorted.
    pub keys: String,
}

fn chosen<'a>(runs: &'a [Run], view: &View) -> Option<&'a Run> {
    runs.iter().find(|run| run.name == view.get("run")).or(runs.first())
}

fn rival<'a>(runs: &'a [Run], run: &Run, view: &View) -> Option<&'a Run> {
    runs.iter().find(|other| other.name == view.get("against") && other.name != run.name)
}

impl Session {
    pub fn answer(&mut self, view: &View, request: &Request) -> Reply {
        let runs: Rc<[Run]> = self.runs(view);
        let run = chosen(&runs, view);
        Reply::Text(match (request, run) {
            (Request::Summary(frame), _) => return Reply::Summary(self.summary(&runs, view, *frame).into()),
            (Request::Rows { .. }, None) => return Reply::Rows(Rows::default()),
            (Request::Rows { start, count }, Some(run)) => {
                return Reply::Rows(self.select(&runs, run, view).rows(view, *start, *count));
            }
            (Request::Link, _) => self.sealed(view, run).link(),
            (Request::Report, _) => match self.report(view) {
                Ok(report) => serde_json::to_string_pretty(&report).unwrap_or_default(),
                Err(error) => serde_json::json!({ "error": error.to_string() }).to_string(),
            },
            (_, None) => String::new(),
            (Request::Groups, Some(run)) => self.select(&runs, run, view).groups(run, view),
            (Request::Instance(frame), Some(run)) => {
                self.instance(run, rival(&runs, run, view), view, *frame)
            }
            (Request::Csv, Some(run)) => export::csv(&self.select(&runs, run, view)),
            (Request::Excerpt(ids), Some(run)) => self.excerpt(run, ids, view),
        })
    }
}
