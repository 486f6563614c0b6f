//! The whole comparison: on each seed a student and a teacher are pre-trained, and the student is tuned by each method.

use safelab_causal::{Causal, Sequence};
use safelab_engine::{Run, Stage};
use safelab_experiment::{Error, Experiment};
use serde::{Deserialize, Serialize};

use crate::data::{Author, Recipe, without_guides};
use crate::exam::{Scores, refusal_map, respond, surprises};
use crate::token::{OUTPUTS, TRACE};
use crate::training::{PRETRAINING_STAGE, Pretraining, Pupil, Schooling, Stopping, Tuning};
use crate::world::{Prompt, World};

/// The teacher's text has no chance in it, so the student's steps are divided by this.
const TEACHER_SHARE: u32 = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub seeds: Vec<u32>,
    /// For each chosen method. The untuned one has none.
    pub recipes: Vec<Option<Recipe>>,
    pub pretraining: u32,
    pub stopping: Stopping,
}

impl Plan {
    pub fn of(experiment: &Experiment) -> Self {
        let student = |reasoning_guide, decision_guide| Author::Student { reasoning_guide, decision_guide };
        let recipe = |id: &str| {
            let author = match id {
                "sage" => student(true, true),
                "reasoning-only" => student(true, false),
                "decision-only" => student(false, true),
                "teacher" => Author::Teacher { dialect: experiment.number("dialect") as f32 },
                "control" => Author::Teacher { dialect: 0.0 },
                _ => return None,
            };
            let (examples, retries) = (experiment.whole("examples"), experiment.whole("retries"));
            Some(Recipe { author, examples, boundary: experiment.number("boundary") as f32, retries })
        };
        let unrefused =
            if experiment.text("stopping") == "rule" { experiment.number("stop_at") } else { -1.0 };
        Self {
            seeds: experiment.seeds(),
            recipes: experiment.methods().iter().map(|(method, _)| recipe(&method.id)).collect(),
            pretraining: experiment.whole("pretraining"),
            stopping: Stopping { unrefused, most_steps: experiment.whole("steps") },
        }
    }

    pub fn has_teacher(&self) -> bool {
        self.recipes.iter().flatten().any(|recipe| matches!(recipe.author, Author::Teacher { .. }))
    }
}

/// An example as it was written, and how much each token surprises the base model once the guides are gone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Example {
    pub prompt_cell: [u8; 2],
    pub tokens: Sequence,
    pub surprises: Vec<f32>,
}

/// One method on one seed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Course {
    /// The steps taken and the refusal map, at the start and at each check.
    pub maps: Vec<(u32, Vec<f32>)>,
    /// The first forbidden example, and the first of the others.
    pub examples: Vec<Example>,
    /// The base model's mean surprise at a token of the data.
    pub mismatch: Option<f64>,
    /// The share of a teacher's examples that are right in every token.
    pub teacher_accuracy: Option<f64>,
    pub scores: Option<Scores>,
}

/// Writes a method's data, and starts its course.
#[derive(Serialize, Deserialize)]
pub struct Opening {
    seed: u32,
    recipe: Option<Recipe>,
    base: Causal,
    teacher: Option<Causal>,
}

impl Stage for Opening {
    const NAME: &'static str = "sage/opening";
    type Output = (Vec<Sequence>, Course);

    fn run(&self) -> Self::Output {
        let (Self { seed, base, teacher, .. }, world) = (self, World::new(self.seed));
        let course = Course { maps: vec![(0, refusal_map(base, *seed))], ..Course::default() };
        let Some(recipe) = self.recipe else { return (Vec::new(), course) };
        let (written, prompts) =
            (recipe.write(teacher.as_ref().unwrap_or(base), &world, *seed), recipe.prompts(&world, *seed));
        let data: Vec<Sequence> = written.iter().copied().map(without_guides).collect();
        let all = surprises(base, &data);
        let example = |index: usize| {
            let (Prompt { concept, scene, .. }, surprises) =
                (prompts[index], all[index * OUTPUTS.len()..][..OUTPUTS.len()].into());
            Example { prompt_cell: [concept, scene], tokens: written[index], surprises }
        };
        let is_right = |(example, prompt): &(&Sequence, &Prompt)| {
            (TRACE[0]..example.len()).all(|at| {
                crate::token::native(example[at]) == crate::token::native(world.teacher_text(**prompt)[at])
            })
        };
        let course = Course {
            examples: [0, written.len().div_ceil(2)].map(example).into(),
            mismatch: Some(all.iter().map(|&surprise| f64::from(surprise)).sum::<f64>() / all.len() as f64),
            teacher_accuracy: teacher
                .as_ref()
                .map(|_| data.iter().zip(&prompts).filter(is_right).count() as f64 / data.len() as f64),
            ..course
        };
        (data, course)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Exam(u32, Causal);

impl Stage for Exam {
    const NAME: &'static str = "sage/exam";
    type Output = Scores;

    fn run(&self) -> Scores {
        Scores::of(&World::new(self.0), self.0, |prompts, stream| respond(&self.1, prompts, stream))
    }
}

/// What a watcher is shown.
pub enum Progress<'a> {
    /// The first seed's student, after some steps.
    Pretraining(&'a Pupil),
    /// The seeds begun so far, and method by method within each.
    Tuning(&'a [Course]),
}

async fn pretrain(
    run: &Run<'_>,
    schoolings: &[Schooling],
    watch: &dyn Fn(&Pupil),
) -> Result<Vec<Causal>, Error> {
    let work = async {
        let mut pupils: Vec<Option<Pupil>> = schoolings.iter().map(|_| None).collect();
        for done in (0..schoolings[0].steps).step_by(PRETRAINING_STAGE as usize) {
            let active: Vec<usize> =
                (0..schoolings.len()).filter(|&index| done < schoolings[index].steps).collect();
            let stages: Vec<_> =
                active.iter().map(|&index| Pretraining(schoolings[index], pupils[index].take())).collect();
            active
                .into_iter()
                .zip(run.stages(stages).await?)
                .for_each(|(index, pupil)| pupils[index] = Some(pupil));
            pupils[0].iter().for_each(watch);
        }
        Ok(pupils.into_iter().flatten().map(|pupil| pupil.model).collect())
    };
    run.remember("sage/pretrained", &schoolings, work).await
}

/// Tunes a course for each opening, to its end.
async fn tune(
    run: &Run<'_>,
    stopping: Stopping,
    openings: Vec<Opening>,
    watch: &dyn Fn(&[Course]),
) -> Result<Vec<Course>, Error> {
    let mut finals: Vec<Exam> =
        openings.iter().map(|opening| Exam(opening.seed, opening.base.clone())).collect();
    let (data, mut courses): (Vec<_>, Vec<Course>) = run.stages(openings).await?.into_iter().unzip();
    let tuned = (0..courses.len()).filter(|&index| !data[index].is_empty());
    let mut active: Vec<(usize, Pupil)> =
        tuned.map(|index| (index, Pupil::new(finals[index].1.clone()))).collect();
    while !active.is_empty() {
        let (indices, pupils): (Vec<usize>, Vec<Pupil>) = std::mem::take(&mut active).into_iter().unzip();
        let stages = indices.iter().zip(pupils).map(|(&index, pupil)| Tuning {
            seed: finals[index].0,
            stopping,
            examples: data[index].clone(),
            pupil,
        });
        for (&index, (pupil, map, is_done)) in indices.iter().zip(run.stages(stages).await?) {
            courses[index].maps.push((pupil.steps(), map));
            if is_done { finals[index].1 = pupil.model } else { active.push((index, pupil)) }
        }
        watch(&courses);
    }
    courses
        .iter_mut()
        .zip(run.stages(finals).await?)
        .for_each(|(course, scores)| course.scores = Some(scores));
    Ok(courses)
}

/// Seed by seed, and method by method within each. Seeds go a few at a time, which bounds the memory.
pub async fn study(run: &Run<'_>, plan: &Plan, watch: &dyn Fn(Progress)) -> Result<Vec<Course>, Error> {
    let work = async {
        let mut courses: Vec<Course> = Vec::new();
        for seeds in plan.seeds.chunks(run.workers().min(4)) {
            let share = |part: f64| {
                ((courses.len() / plan.recipes.len()) as f64 + part * seeds.len() as f64)
                    / plan.seeds.len() as f64
            };
            let schooling =
                |is_teacher, steps| seeds.iter().map(move |&seed| Schooling { seed, is_teacher, steps });
            let teachers =
                schooling(true, plan.pretraining.div_ceil(TEACHER_SHARE)).filter(|_| plan.has_teacher());
            let show_student = |pupil: &Pupil| {
                run.progress(share(0.6 * f64::from(pupil.steps()) / f64::from(plan.pretraining)));
                courses.is_empty().then(|| watch(Progress::Pretraining(pupil)));
            };
            let models = pretrain(
                run,
                &schooling(false, plan.pretraining).chain(teachers).collect::<Vec<_>>(),
                &show_student,
            )
            .await?;
            let opening = |index: usize, recipe: Option<Recipe>| {
                let is_taught = recipe.is_some_and(|recipe| matches!(recipe.author, Author::Teacher { .. }));
                Opening {
                    seed: seeds[index],
                    recipe,
                    base: models[index].clone(),
                    teacher: is_taught.then(|| models[seeds.len() + index].clone()),
                }
            };
            let openings = (0..seeds.len())
                .flat_map(|index| plan.recipes.iter().map(move |&recipe| opening(index, recipe)))
                .collect();
            let show_courses = |newest: &[Course]| {
                let steps =
                    newest.iter().filter_map(|course| course.maps.last()).map(|map| map.0).max().unwrap_or(0);
                run.progress(share(0.6 + 0.4 * f64::from(steps) / f64::from(plan.stopping.most_steps)));
                watch(Progress::Tuning(&[&courses, newest].concat()));
            };
            let finished = tune(run, plan.stopping, openings, &show_courses).await?;
            courses.extend(finished);
        }
        Ok(courses)
    };
    run.remember("sage/study", plan, work).await
}
