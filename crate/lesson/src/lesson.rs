//! Splits a lesson into steps, and each step into prose and live parts.

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag};
use safelab_experiment::{Catalogue, Error, Experiment};

use crate::block::Block;
use crate::markdown::{OPTIONS, at_line, line_breaks, to_html};
use crate::{Homework, Inspection, Question, Subject};

pub const MAX_LESSON_BYTES: usize = 200_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Lesson {
    pub title: String,
    /// The first holds whatever comes before the first step's heading.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    pub title: String,
    pub minutes: Option<u32>,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    /// HTML that is safe to show.
    Prose(String),
    /// The same, for the instructor.
    Notes(String),
    Panel(Panel),
    Inspection(Inspection),
    Homework(Homework),
}

impl Part {
    pub fn question(&self) -> Option<&Question> {
        match self {
            Self::Panel(Panel { question, .. }) | Self::Inspection(Inspection { question, .. }) => {
                question.as_ref()
            }
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Panel {
    pub experiment: Experiment,
    pub figures: Vec<String>,
    pub controls: Vec<String>,
    pub question: Option<Question>,
}

impl Panel {
    fn parse(line: usize, body: &str, catalogue: &Catalogue) -> Result<Self, Error> {
        let block = Block::new(line, body, &["link", "show", "controls", "ask", "predict"])?;
        let experiment = block.required("link", |link| Experiment::parse(link, catalogue))?;
        let question = Question::read(&block, |text| Subject::parse(&experiment, text))?;
        Ok(Self {
            figures: block.figures(experiment.spec)?,
            controls: block.settings("controls", experiment.spec)?,
            question,
            experiment,
        })
    }
}

impl Step {
    /// A heading may end in a timing, such as `(5 min)`.
    fn titled(heading: &str) -> Self {
        let timed = heading.strip_suffix(" min)").and_then(|rest| rest.rsplit_once('('));
        let timed =
            timed.and_then(|(title, minutes)| Some((title.trim(), minutes.parse::<u16>().ok()?.into())));
        Self {
            title: timed.map_or(heading, |timed| timed.0).into(),
            minutes: timed.map(|timed| timed.1),
            parts: Vec::new(),
        }
    }
}

impl Lesson {
    pub fn parse(text: &str, catalogue: &Catalogue) -> Result<Self, Error> {
        if text.len() > MAX_LESSON_BYTES {
            return Err(Error::Input(format!(
                "the lesson has {} bytes, and the limit is {MAX_LESSON_BYTES}",
                text.len()
            )));
        }
        let text = &text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n");
        let mut lesson = Self { title: String::new(), steps: vec![Step::default()] };
        let (mut prose_start, mut prose_line, mut depth) = (0, 1, 0);
        let mut events = Parser::new_ext(text, OPTIONS).into_offset_iter();
        while let Some((event, range)) = events.next() {
            let kind = match &event {
                Event::Start(Tag::Heading { level: HeadingLevel::H1, .. })
                    if depth == 0 && lesson.title.is_empty() =>
                {
                    "title".into()
                }
                Event::Start(Tag::Heading { level: HeadingLevel::H1 | HeadingLevel::H2, .. })
                    if depth == 0 =>
                {
                    "step".into()
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                    format!("`{}", info.trim().to_lowercase())
                }
                _ => String::new(),
            };
            if !["title", "step", "`panel", "`inspect", "`homework", "`notes"].contains(&kind.as_str()) {
                depth +=
                    i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
                continue;
            }
            let line = prose_line + line_breaks(&text[prose_start..range.start]);
            if depth > 0 {
                return Err(at_line(line, "this block cannot be inside a list or a quotation"));
            }
            let inside =
                events.by_ref().take_while(|(event, at)| !(matches!(event, Event::End(_)) && *at == range));
            let body: String = inside.filter_map(|(event, _)| plain_text(event)).collect();
            lesson.add_prose(&text[prose_start..range.start], prose_line)?;
            (prose_start, prose_line) = (range.end, line + line_breaks(&text[range]));
            match kind.as_str() {
                "title" => lesson.title = body,
                "step" => lesson.steps.push(Step::titled(&body)),
                "`panel" => lesson.add(Part::Panel(Panel::parse(line, &body, catalogue)?)),
                "`inspect" => lesson.add(Part::Inspection(Inspection::parse(line, &body)?)),
                "`notes" => lesson.add(Part::Notes(to_html(&body, line + 1)?)),
                _ if lesson.homework().is_some() => {
                    return Err(at_line(line, "a lesson can set only one homework"));
                }
                _ => lesson.add(Part::Homework(Homework::parse(line, &body, catalogue)?)),
            }
        }
        lesson.add_prose(&text[prose_start..], prose_line)?;
        if lesson.title.is_empty() {
            return Err(at_line(1, "a lesson starts with its title, after a # and a space"));
        }
        Ok(lesson)
    }

    fn add(&mut self, part: Part) {
        self.steps.last_mut().expect("there is always a first step").parts.push(part);
    }

    fn add_prose(&mut self, text: &str, line: usize) -> Result<(), Error> {
        let html = to_html(text, line)?;
        if !html.is_empty() {
            self.add(Part::Prose(html));
        }
        Ok(())
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.steps.iter().flat_map(|step| &step.parts)
    }

    pub fn homework(&self) -> Option<&Homework> {
        self.parts().find_map(|part| if let Part::Homework(homework) = part { Some(homework) } else { None })
    }

    pub fn minutes(&self) -> u32 {
        self.steps.iter().filter_map(|step| step.minutes).sum()
    }
}

/// A lesson's text for students: without the instructor's notes.
pub fn without_notes(text: &str) -> String {
    let is_notes = |event: &Event| matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) if info.trim().eq_ignore_ascii_case("notes"));
    let notes: Vec<_> =
        Parser::new_ext(text, OPTIONS).into_offset_iter().filter(|(event, _)| is_notes(event)).collect();
    let mut kept = text.to_owned();
    notes.into_iter().rev().for_each(|(_, range)| kept.replace_range(range, ""));
    kept
}

fn plain_text(event: Event) -> Option<String> {
    match event {
        Event::Text(text) | Event::Code(text) | Event::InlineMath(text) | Event::InlineHtml(text) => {
            Some(text.into_string())
        }
        _ => None,
    }
}
