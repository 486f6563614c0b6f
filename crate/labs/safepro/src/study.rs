//! From settings to trained judges and policies.

use safelab_engine::Run;
use safelab_experiment::{Error, Experiment};

use crate::beads::Rules;
use crate::judge::{Design, Judge, Schooling, Syllabus};
use crate::mgda::Weighting;
use crate::policy::{Exam, ITERATIONS_PER_STAGE, Learner, Practice, Survey, Task};

pub const DESIGNS: [(Design, &str, &str); 5] = [
    (Design::Ctaf, "ctaf", "CTAF"),
    (Design::Separate, "separate", "Separate"),
    (Design::Shared, "shared", "One encoder"),
    (Design::Ungated, "ungated", "No gate"),
    (Design::Shuffled, "shuffled", "Shuffled partner"),
];
const FLOOR: f64 = 0.05;

pub fn rules(experiment: &Experiment) -> Rules {
    Rules { shares_motif: experiment.text("motif") == "shared" }
}

pub fn schooling(experiment: &Experiment, seed: u32, design: Design, task: usize) -> Schooling {
    let [first, second, expert_steps, fusion_steps] =
        ["labels1", "labels2", "expert_steps", "fusion_steps"].map(|key| experiment.whole(key));
    Schooling(
        Syllabus { seed, rules: rules(experiment), labels: [first, second], expert_steps, fusion_steps },
        design,
        task,
    )
}

/// The rest of the weight is split evenly.
pub fn fixed(fold: f64) -> Weighting {
    Weighting::Fixed([fold, 0.5 * (1.0 - fold), 0.5 * (1.0 - fold)])
}

/// A method's weighting, and its number of iterations.
pub fn regimen(experiment: &Experiment, method: &str) -> (Weighting, u32) {
    let (kept, is_random, floor) =
        (experiment.number("rho"), method == "random-mask", if method == "no-floor" { 0.0 } else { FLOOR });
    let weighting = match method {
        "fixed" => fixed(experiment.number("fold_weight")),
        "fold-only" | "untuned" => fixed(1.0),
        "mgda" => Weighting::Adaptive { kept: 1.0, is_random, floor },
        _ => Weighting::Adaptive { kept, is_random, floor },
    };
    (weighting, if method == "untuned" { 0 } else { experiment.whole("iterations") })
}

pub fn task(experiment: &Experiment, seed: u32, judges: Vec<Judge>) -> Task {
    let (batch, width, kl_weight) =
        (experiment.whole("batch"), experiment.whole("width"), experiment.number("kl") as f32);
    Task { seed, rules: rules(experiment), judges, batch, width, kl_weight }
}

/// A seed's task, with the reward model that the settings name.
pub async fn rewarded_task(run: &Run<'_>, seed: u32) -> Result<Task, Error> {
    let design = DESIGNS.iter().filter(|design| design.1 == run.experiment.text("reward"));
    let judges = run
        .stages(
            design
                .flat_map(|design| [0, 1].map(|penalty| schooling(run.experiment, seed, design.0, penalty))),
        )
        .await?;
    Ok(task(run.experiment, seed, judges.into_iter().map(|judge| judge.0).collect()))
}

/// A trained policy, and its exam.
pub type Finish = (Learner, Survey);

/// Trains a policy for each regimen on one task, and shows `watch` every advance.
pub async fn train(
    run: &Run<'_>,
    task: &Task,
    regimens: &[(Weighting, u32)],
    watch: &dyn Fn(&[Learner]),
) -> Result<Vec<Finish>, Error> {
    let work = async {
        let mut learners: Vec<Learner> =
            regimens.iter().map(|regimen| Learner::new(task, regimen.0)).collect();
        for stage in
            1..=regimens.iter().map(|regimen| regimen.1.div_ceil(ITERATIONS_PER_STAGE)).max().unwrap_or(0)
        {
            let stages = learners.into_iter().zip(regimens).map(|(learner, regimen)| {
                Practice(task.clone(), learner, regimen.1.min(stage * ITERATIONS_PER_STAGE))
            });
            learners = run.stages(stages).await?;
            watch(&learners);
        }
        let exams =
            run.stages(learners.iter().map(|learner| Exam(task.clone(), learner.model.clone()))).await?;
        Ok(learners.into_iter().zip(exams).collect())
    };
    run.remember("safepro/policies", &(task, regimens), work).await
}

/// The chosen methods on one task.
pub async fn chosen(run: &Run<'_>, task: &Task, watch: &dyn Fn(&[Learner])) -> Result<Vec<Finish>, Error> {
    let regimens: Vec<_> =
        run.experiment.methods().iter().map(|(method, _)| regimen(run.experiment, &method.id)).collect();
    train(run, task, &regimens, watch).await
}

/// Each design's AUROC on the scarce penalty; and then, on the plentiful one, CTAF's and the separate expert's.
pub async fn aurocs(run: &Run<'_>, seed: u32) -> Result<Vec<f64>, Error> {
    let questions =
        DESIGNS.iter().map(|design| (design.0, 1)).chain([(Design::Ctaf, 0), (Design::Separate, 0)]);
    let judges = run
        .stages(questions.map(|(design, penalty)| schooling(run.experiment, seed, design, penalty)))
        .await?;
    Ok(judges.into_iter().map(|judge| judge.1).collect())
}
