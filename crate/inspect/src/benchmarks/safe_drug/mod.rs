//! SafeDrug: questions on side effects, interactions and mechanisms, for whole populations and for age groups.

mod answer;
mod scores;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use safelab_experiment::ClaimResult;

use self::answer::{Choice, Labels};
use super::tables::{Answer, PREDICTION_COLUMNS};
use super::{Benchmark, Context, Instance, best, id_text};
use crate::claim::{Claim, Needs};
use crate::html::{Cell, Html};
use crate::input::{Blob, Json, Membership, Place, Record, into_runs};
use crate::run::Run;
use crate::sheet::{Cells, SUMMARY_BYTES, Sheet, Tone};

const QUESTION_KEYS: [&str; 4] = ["model_input.question", "model_input.query", "question", "prompt"];

struct Question {
    task: Rc<str>,
    id: String,
    split: String,
    summary: String,
    gold: String,
    options: Vec<Choice>,
    body: Blob,
}

#[derive(Default)]
struct Task {
    is_set: bool,
    is_judged: bool,
    answers: BTreeSet<String>,
}

#[derive(Default)]
pub struct SafeDrug {
    place: Option<Rc<Place>>,
    tasks: BTreeMap<Rc<str>, Task>,
    /// The first spelling of each task's name, by its plain form.
    spellings: BTreeMap<String, Rc<str>>,
    questions: Vec<Question>,
    by_id: BTreeMap<String, Vec<usize>>,
    duplicates: Vec<String>,
    /// Predictions that came inside the questions' own records.
    inline: Vec<Answer>,
}

fn population(task: &str) -> &'static str {
    let task = task.to_lowercase();
    let groups = [("older", "older adult"), ("elder", "older adult"), ("child", "child"), ("adult", "adult")];
    let is_overall = (task.contains("side") || task.contains("adverse")) && !task.contains("freq");
    groups
        .iter()
        .find(|group| task.contains(group.0))
        .map_or(if is_overall { "overall" } else { "" }, |group| group.1)
}

/// Predictions may spell a task's name with other capitals, spaces or punctuation.
fn plain_name(task: &str) -> String {
    task.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "")
}

fn is_reasoning(task: &str) -> bool {
    ["mechanis", "evidence", "span", "substitut", "replace"]
        .iter()
        .any(|word| task.to_lowercase().contains(word))
}

impl Task {
    /// The labels that a Large task allows, whose options sit inside the prompt.
    fn choices(&self) -> Vec<Choice> {
        let mut labels: Labels =
            self.answers.iter().flat_map(|gold| answer::split(gold, self.is_set)).collect();
        for family in [&["A", "B", "C", "D", "E", "F"][..], &["Yes", "No"], &["1", "2"]] {
            if labels.iter().all(|label| family.contains(&label.as_str())) {
                labels.extend(family.iter().map(|label| label.to_string()));
            }
        }
        labels.into_iter().map(|label| (label, String::new())).collect()
    }
}

fn judge(gold: &Labels, given: &Labels, is_set: bool, cells: &mut Cells) {
    let shared = gold.intersection(given).count();
    match (given == gold, is_set && shared > 0) {
        (true, _) => cells.judge(Tone::Good, "correct", "The extracted answer equals the gold one."),
        (_, true) => cells.judge(Tone::Unsure, "partial", "The extracted answers overlap the gold ones."),
        _ if given.is_empty() => cells.judge(
            Tone::Bad,
            "no answer",
            "No single answer could be read from the response, which counts as wrong.",
        ),
        _ => cells.judge(Tone::Bad, "wrong", "The extracted answer is not the gold one."),
    };
    let join = |labels: &Labels| {
        if labels.is_empty() { "none".into() } else { labels.iter().cloned().collect::<Vec<_>>().join(", ") }
    };
    cells
        .flag("exact_match", given == gold)
        .flag("unparsed", given.is_empty())
        .label("gold", &join(gold))
        .label("predicted", &join(given));
    if is_set {
        cells
            .flag("partial_match", shared > 0)
            .number("set_f1", 2.0 * shared as f64 / (gold.len() + given.len()) as f64);
    } else {
        cells.flag("accuracy", given == gold);
    }
}

impl SafeDrug {
    /// The question that an answer is for. Ids repeat between tasks, so its task or its file's name may have to tell.
    fn question(&self, answer: &Answer) -> Option<usize> {
        let candidates = self.by_id.get(&answer.id)?;
        let (path, named) = (plain_name(&answer.place.path), plain_name(&answer.task));
        let fits = |index: &&usize| {
            let task = plain_name(&self.questions[**index].task);
            if answer.task.is_empty() { candidates.len() == 1 || path.contains(&task) } else { named == task }
        };
        candidates.iter().filter(fits).max_by_key(|&&index| self.questions[index].task.len()).copied()
    }

    fn run(&self, name: &str, answers: &[&Answer]) -> Run {
        let (mut matched, mut surplus, mut doubled) = (BTreeMap::new(), Vec::new(), Vec::new());
        for answer in answers {
            match self.question(answer) {
                Some(index) if matched.contains_key(&index) => doubled.push(&answer.id),
                Some(index) => _ = matched.insert(index, *answer),
                None => surplus.push(&answer.id),
            }
        }
        let part = |index: usize| (&self.questions[index].task, &self.questions[index].split);
        let attempted: BTreeSet<_> = matched.keys().map(|&index| part(index)).collect();
        let members: Vec<usize> = (0..self.questions.len())
            .filter(|&index| answers.is_empty() || attempted.contains(&part(index)))
            .collect();
        let gold = |question: &Question| answer::split(&question.gold, self.tasks[&question.task].is_set);
        let mut tallies: BTreeMap<&str, BTreeMap<Labels, usize>> = BTreeMap::new();
        for question in members.iter().map(|&index| &self.questions[index]) {
            *tallies.entry(&question.task).or_default().entry(gold(question)).or_default() += 1;
        }
        let commonest: BTreeMap<&str, _> = tallies
            .iter()
            .map(|(task, tally)| (*task, tally.iter().rev().max_by_key(|each| each.1).map(|each| each.0)))
            .collect();
        let choices: BTreeMap<&str, Vec<Choice>> =
            self.tasks.iter().map(|(name, task)| (&**name, task.choices())).collect();
        let (mut sheet, mut missing) = (Sheet::default(), Vec::new());
        for &index in &members {
            let (question, given) = (&self.questions[index], matched.get(&index));
            let (name, task, id) =
                (&*question.task, &self.tasks[&question.task], format!("{}/{}", question.task, question.id));
            let Some(mut cells) = sheet.push(
                &id,
                &question.summary,
                Some(given.map_or(&question.body, |given| &given.body).clone()),
            ) else {
                continue;
            };
            cells.label("task", name).label("population", population(name)).label("split", &question.split);
            cells.label("asks_for", if is_reasoning(name) { "reasoning" } else { "outcome" });
            if task.is_judged {
                cells.judge(
                    Tone::Plain,
                    "needs a judge",
                    "A language model judges free text upstream, which cannot be recomputed here.",
                );
            } else if !answers.is_empty() {
                let options = if question.options.is_empty() { &choices[name] } else { &question.options };
                let labels =
                    given.map_or(Labels::new(), |given| answer::extract(&given.text, options, task.is_set));
                judge(&gold(question), &labels, task.is_set, &mut cells);
                cells.flag("majority_baseline", commonest[name] == Some(&gold(question)));
                missing.extend(given.is_none().then_some(id));
            }
        }
        let mut run = Run::new(name, sheet).scored(scores::scores()).qualified(self.name());
        run.note("SafeDrug publishes no evaluator, so how an answer is read from a response is our convention, and the scores may differ from the paper's.");
        let left_out = self.questions.len() - members.len();
        run.note(format!("The denominator is the {} questions of every task and split that has a prediction; {left_out} others are left out.", members.len()));
        if answers.is_empty() {
            run.withhold("there are no predictions; add a table of ids and responses");
        }
        let judged = self.tasks.iter().filter(|(_, task)| task.is_judged).map(|(name, _)| &**name);
        run.note_ids(
            "Free-text tasks, which a language model judges upstream and which are not recomputed",
            &judged.collect::<Vec<_>>(),
        );
        run.note_ids("Missing predictions, counted as wrong", &missing);
        run.note_ids(
            "Predictions whose id fits no question, or several without a task_name column to tell",
            &surplus,
        );
        run.note_ids("Duplicate predictions, of which only the first is counted", &doubled);
        run.note_ids("Duplicate questions, counted once", &self.duplicates);
        run.members = members;
        run
    }
}

impl Benchmark for SafeDrug {
    fn name(&self) -> &'static str {
        "SafeDrug"
    }

    fn settings(&self) -> &'static [&'static str] {
        &["id_column", "prediction_column"]
    }

    fn recognises(&self, Record { json, .. }: &Record) -> bool {
        let shapes: [&[&str]; 3] = [
            &["task_name", "instance_id", "prompt", "answer"],
            &["task_format", "model_input"],
            &["evidence", "instruction", "question", "answer", "id"],
        ];
        shapes.iter().any(|keys| json.has(keys))
    }

    fn read(&mut self, record: &Record, _: &str) -> Result<(), String> {
        let (json, id) = (record.json, id_text(record.json.any(&["instance_id", "id"])));
        let unnamed = if json.get("answer").is_object() { "substitution" } else { "mechanism" };
        let name: Rc<str> = if json.get("task_name").exists() {
            json.get("task_name").text().trim().to_lowercase().into()
        } else {
            unnamed.into()
        };
        let name = self.spellings.entry(plain_name(&name)).or_insert(name).clone();
        let right = json.any(&["label", "answer.label", "answer"]);
        let gold = if right.is_list() {
            right.items().map(Json::text).collect::<Vec<_>>().join(", ")
        } else {
            id_text(right)
        };
        let format = format!("{} {}", json.get("task_format").text(), json.get("scoring_hint").text())
            .to_lowercase()
            .replace('-', "_");
        let is_judged =
            ["judge", "free", "open_ended", "generation"].iter().any(|word| format.contains(word));
        if gold.is_empty() && !is_judged {
            return Err(json.refuse("answer", "the gold answer"));
        }
        let task = self.tasks.entry(name.clone()).or_default();
        let is_letters = gold.contains(',') && gold.split(',').all(|part| part.trim().len() == 1);
        let is_large_set =
            json.has(&["prompt"]) && !population(&name).is_empty() && gold.len() == 1 && gold.as_str() >= "A";
        task.is_set |= is_letters
            || is_large_set
            || right.items().count() > 1
            || ["multi_label", "multilabel", "multi_choice", "set_f1"]
                .iter()
                .any(|word| format.contains(word));
        task.is_judged |= is_judged;
        task.answers.extend((!is_judged).then(|| gold.clone()));
        let prediction = json.any(&PREDICTION_COLUMNS);
        if PREDICTION_COLUMNS.iter().any(|key| json.has(&[key])) {
            let (place, model, body) = (record.place.clone(), record.model(), record.body.clone());
            self.inline.push(Answer {
                place,
                model,
                id: id.clone(),
                task: name.to_string(),
                text: prediction.string(),
                body,
            });
        }
        let known = self.by_id.entry(id.clone()).or_default();
        if known.iter().any(|&index| self.questions[index].task == name) {
            self.duplicates
                .extend((!prediction.exists() && self.inline.is_empty()).then(|| format!("{name}/{id}")));
            return Ok(());
        }
        known.push(self.questions.len());
        let options = json
            .at("model_input.options")
            .items()
            .map(|option| (option.get("id").string(), option.get("text").string()));
        let options: Vec<Choice> = options.collect();
        // A gold answer may be given by its option's text.
        let by_text = |part: &String| {
            options.iter().find(|option| option.1 == *part).map_or(part.clone(), |option| option.0.clone())
        };
        let is_coded = options.is_empty() || options.iter().any(|option| option.0 == gold);
        let gold = if is_coded {
            gold
        } else {
            answer::split(&by_text(&gold), task.is_set).iter().map(by_text).collect::<Vec<_>>().join(", ")
        };
        let (split, summary) =
            (json.get("split").string(), json.any(&QUESTION_KEYS).start_of_text(SUMMARY_BYTES).into());
        self.questions.push(Question {
            task: name,
            id,
            split,
            summary,
            gold,
            options,
            body: record.body.clone(),
        });
        self.place = Some(record.place.clone());
        Ok(())
    }

    fn runs(&self, context: &Context) -> Vec<Run> {
        let Some(place) = &self.place else { return Vec::new() };
        let mapped = context.tables.answers(context.view, |id| self.by_id.contains_key(id));
        let answers: Vec<&Answer> = self.inline.iter().chain(&mapped).collect();
        let groups = into_runs(answers.iter().map(|answer| Membership {
            place: &answer.place,
            model: &answer.model,
            id: format!("{:?} {}", self.question(answer), answer.id),
        }));
        match groups.is_empty() {
            true => vec![self.run(if place.root.is_empty() { place.stem() } else { place.root_name() }, &[])],
            false => groups
                .into_iter()
                .map(|(name, own)| {
                    self.run(&name, &own.iter().map(|&index| answers[index]).collect::<Vec<_>>())
                })
                .collect(),
        }
    }

    fn show(&self, instance: &Instance, context: &Context, html: &mut Html) {
        let question = &self.questions[instance.run.members[instance.row]];
        let document = question.body.document();
        let (json, input) = (document.root(), document.root().get("model_input"));
        html.field("Instruction", input.or(json).get("instruction"));
        html.field("Context", input.get("context"));
        html.field("Question", json.any(&QUESTION_KEYS));
        html.table(
            &["Option", "Text"],
            question.options.iter().map(|(label, text)| vec![Cell::from(label), text.into()]),
        );
        html.field("Gold answer", json.any(&["answer.text", "answer", "label"]));
        json.get("evidence").items().for_each(|evidence| html.field("Evidence", evidence));
        let bare = Some(instance.json.get("answer"))
            .filter(|_| !instance.json.any(&QUESTION_KEYS).exists())
            .unwrap_or_default();
        html.field(
            "Response",
            instance
                .json
                .at(context.view.get("prediction_column"))
                .or(instance.json.any(&PREDICTION_COLUMNS))
                .or(bare),
        );
    }

    fn overview(&self, _: &[&Run], run: &Run, _: &Context, html: &mut Html) {
        scores::overview(run, html);
    }

    fn claims(&self, runs: &[&Run], _: &Context) -> Vec<ClaimResult> {
        let gap = |score: &str, label: &str, easy: &str, what: &str| {
            let run = best(runs.iter().copied(), "exact_match")?;
            let labelled = run.sheet.all().into_iter().filter(|&row| !run.sheet.label(row, label).is_empty());
            let (easier, harder): (Vec<usize>, Vec<usize>) =
                labelled.partition(|&row| run.sheet.label(row, label) == easy);
            let estimate = |rows: &[usize]| run.score(score)?.estimate(&run.sheet, rows);
            Some((format!("{what}, for {}", run.name), estimate(&easier)?.minus(estimate(&harder)?)))
        };
        let claim = |id, text, wants| Claim { id, text, needs: Needs::Above(0.0), wants };
        vec![
            claim(
                "outcomes-before-mechanisms",
                "Models know outcomes better than mechanisms and evidence.",
                "Load predictions for an outcome task and for a mechanism, evidence or substitution task.",
            )
            .judge(gap(
                "exact_match",
                "asks_for",
                "outcome",
                "Exact match on outcomes less that on reasoning",
            )),
            claim(
                "populations-are-harder",
                "Side effects in one age group are harder to predict than side effects overall.",
                "Load predictions for the overall side-effect task and for an age group's.",
            )
            .judge(gap(
                "set_f1",
                "population",
                "overall",
                "Set-F1 overall less that in age groups",
            )),
        ]
    }
}
