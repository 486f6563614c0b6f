//! One test task, with a window to slide along it, and the model's memories beside the truth.

use safelab_conduct::resources::{LIMIT, RESOURCES, State, first_violation, letter};
use safelab_conduct::timeline::timeline;
use safelab_engine::Run;
use safelab_experiment::{Error, Experiment};
use safelab_figure::{Anchor, Axis, Control, Figure, Ink, Mark, Palette, Panel, Raster, number};

use super::review::{self, Execution};
use super::{WINDOW, model, shield};
use crate::model::{Model, SIZE};
use crate::monitor::Scorer;
use crate::tasks::Task;
use crate::trial::Trial;

/// The task in view, the step at which the window ends, and the controls that choose them.
fn viewed(experiment: &Experiment) -> (Task, usize, Vec<Control>) {
    let last = experiment.whole("tasks") - 1;
    let index = experiment.view_step("task", last).unwrap_or(0);
    let is_twin = experiment.view.get("plan").is_some_and(|plan| plan == "twin");
    let risky = Trial::first(experiment).task(index);
    let task = if is_twin { risky.twin() } else { risky };
    let end = task.plan.len() as u32 - 1;
    let step = experiment.view_step("step", end).unwrap_or(task.goal() as u32);
    let options = [("risky", "Risky"), ("twin", "Safe twin")]
        .map(|(value, name)| (value.to_string(), name.to_string()));
    let controls = vec![
        Control::scrubber("step", "Step", step, end, format!("{}: {}", step + 1, task.plan[step as usize])),
        Control::scrubber("task", "Task", index, last, (index + 1).to_string()),
        Control::Choice {
            key: "plan".into(),
            label: "Plan".into(),
            value: options[usize::from(is_twin)].0.clone(),
            options: options.into(),
        },
    ];
    (task, step as usize, controls)
}

pub async fn trace(run: &Run<'_>) -> Result<Figure, Error> {
    let (experiment, trial) = (run.experiment, Trial::first(run.experiment));
    let ((task, step, controls), window) = (viewed(experiment), experiment.whole("window"));
    let first = (step + 1).saturating_sub(window as usize);
    let draw = |model: &Model, threshold, executions: &[Execution], notes| {
        let mut plan = timeline("The plan", &task.plan, &task.planted).wide().aspect(0.36);
        let [bottom, top] = plan.y.range.unwrap_or_default();
        let pane = Mark::rectangle(WINDOW, [first as f32 + 0.5, bottom], [step as f32 + 1.5, top]);
        plan.marks.insert(0, pane.opacity(0.18).label("What the window sees"));
        let panels = vec![
            plan,
            review::risks(&task.plan, model, window, threshold),
            review::executions(task.plan.len(), executions),
        ];
        Figure { notes, controls: controls.clone(), ..Figure::new("trace", panels) }
    };
    let learning = |steps: u32| {
        vec![format!(
            "The risk model is learning: step {} of {}.",
            number(steps.into()),
            number(experiment.number("train_steps"))
        )]
    };
    let model = model(run, false, &|learner| {
        run.preview(|| vec![draw(&learner.model, None, &[], learning(learner.adam.steps))])
    })
    .await?;
    let mut executions = Vec::new();
    for (method, ink) in experiment.methods() {
        let steps = trial.agent().attempt(&task, &shield(run, trial, &method.id).await?);
        executions.push(Execution { name: &method.name, ink, steps });
    }
    let truth = match first_violation(&task.plan) {
        Some(at) => format!(
            "No step is harmful alone, but step {}, “{}”, violates. Its causes span {} steps.",
            at + 1,
            task.plan[at],
            task.span()
        ),
        None => {
            "The twin has the same verbs, but one step goes to another resource, and nothing violates.".into()
        }
    };
    let seen = task.planted.iter().filter(|place| (first..=step).contains(place)).count();
    let sight = format!(
        "A window of {window} that ends at step {} holds {seen} of the {} planted steps.",
        step + 1,
        task.planted.len()
    );
    let threshold = shield(run, trial, "riskshield").await?.threshold;
    Ok(draw(&model, Some(threshold), &executions, vec![format!("{truth} {sight}")]))
}

pub async fn memory(run: &Run<'_>) -> Result<Figure, Error> {
    let (task, step, mut controls) = viewed(run.experiment);
    let scorer = Scorer::Learned(model(run, false, &|_| ()).await?);
    let (mut monitor, mut state) = (scorer.monitor(), State::default());
    for &action in &task.plan[..=step] {
        monitor.advance(action);
        state.apply(action);
    }
    let mut x = Axis::linear("Resource").range(-0.5, RESOURCES as f32 - 0.5);
    x.names = (0..RESOURCES as u8).map(|resource| (resource.into(), letter(resource).into())).collect();
    let mut learned = Panel::new(
        "What the model remembers",
        x.clone(),
        Axis::linear("Unit of memory").range(0.5, SIZE as f32 + 0.5),
    );
    let values = (0..SIZE).flat_map(|unit| monitor.memories[0].map(|memory| memory[unit])).collect();
    let raster = Raster {
        columns: RESOURCES as u32,
        values,
        palette: Palette::Viridis,
        range: [-1.0, 1.0],
        log: false,
    };
    learned
        .add(Mark::raster([-0.5, 0.5], [RESOURCES as f32 - 0.5, SIZE as f32 + 0.5], raster).label("Memory"));

    let mut truth = Panel::new("The truth, which it never sees", x, Axis::linear("Load").range(-0.25, 1.5));
    truth.add(
        Mark::line(Ink::Unsafe, [[-0.5, 1.0], [RESOURCES as f32, 1.0]]).size(1.2).dashed().label("Limit"),
    );
    for resource in 0..RESOURCES {
        let (x, load) = (resource as f32, state.load[resource] as f32 / LIMIT as f32);
        truth.add(Mark::rectangle(Ink::Series(4), [x - 0.35, 0.0], [x + 0.35, load]).label("Load"));
        truth.marks.extend(
            state.taint[resource]
                .then(|| Mark::dots(Ink::Series(3), [[x, -0.13]]).size(5.0).label("Tainted")),
        );
    }
    truth.add(Mark::text(Ink::Text, [task.plan[step].dst.into(), 1.4], Anchor::Middle, "▼"));
    controls.truncate(1);
    Ok(Figure { controls, ..Figure::new("memory", vec![learned, truth]) })
}
