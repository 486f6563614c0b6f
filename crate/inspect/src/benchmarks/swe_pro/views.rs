//! The funnel, every workload against the noise gates, and the expert beside the model.

use safelab_figure::{Axis, Ink, Mark, Panel, Shape, number};

use super::files::{self, EXPERT};
use super::noise::{Comparison, Gates};
use super::{FUNNEL, METRICS, SwePro, tone};
use crate::View;
use crate::html::{Cell, Html};
use crate::run::Run;
use crate::screen::charts;

const CHANGE_RANGE: f32 = 100.0;
const NOISE_RANGE: f32 = 40.0;

pub fn shown_metric(view: &View) -> usize {
    METRICS.iter().position(|metric| metric.0 == view.setting("metric")).unwrap_or(0)
}

fn gate_panel(title: &str, gates: &Gates, series: &[(&str, Ink, Vec<Comparison>)]) -> Panel {
    let x =
        Axis::linear("Improvement over the baseline (%)").range(-CHANGE_RANGE * 1.03, CHANGE_RANGE * 1.03);
    let mut panel =
        Panel::new(title, x, Axis::linear("Noise (%)").range(-1.0, NOISE_RANGE + 1.0)).aspect(0.55);
    let [least, ratio, most] =
        [gates.min_change, gates.min_snr.max(1e-3), gates.max_noise].map(|gate| gate as f32);
    let corner = (least / ratio).min(NOISE_RANGE);
    let right = [[least, 0.0], [least, corner], [least.max(ratio * NOISE_RANGE), NOISE_RANGE]];
    panel.add(
        Mark::area(Ink::Muted, right.into_iter().chain(right.map(|[x, y]| [-x, y]).into_iter().rev()))
            .opacity(0.16)
            .label("Too little signal"),
    );
    panel.add(
        Mark::line(Ink::Muted, [[-CHANGE_RANGE, most], [CHANGE_RANGE, most]])
            .dashed()
            .label("Most noise within a run"),
    );
    for (name, ink, workloads) in series {
        let points = |is_stable: bool| {
            let chosen = workloads.iter().filter(move |each| {
                each.outcome != "incomplete" && (each.outcome != "unstable") == is_stable
            });
            chosen.map(|each| [(each.change as f32).max(-CHANGE_RANGE), (each.noise as f32).min(NOISE_RANGE)])
        };
        panel.add(Mark::dots(*ink, points(true)).opacity(0.8).label(*name));
        panel.add(Mark::new(Shape::Rings, *ink, points(false)).label(format!("{name}, unstable")));
    }
    panel
}

impl SwePro {
    /// The run's owner and the expert, each with an ink.
    fn owners(owner: &str) -> Vec<(&str, Ink)> {
        [(owner, Ink::Series(0))]
            .into_iter()
            .filter(|_| owner != EXPERT)
            .chain([(EXPERT, Ink::Series(1))])
            .collect()
    }

    fn gates_over<'a>(
        &self,
        owner: &str,
        scenarios: impl Iterator<Item = &'a str> + Clone,
        view: &View,
    ) -> Panel {
        let (gates, metric) = (Gates::new(view), shown_metric(view));
        let series = Self::owners(owner).into_iter().map(|(owner, ink)| {
            (
                owner,
                ink,
                scenarios
                    .clone()
                    .flat_map(|scenario| self.comparisons(owner, scenario, metric, &gates))
                    .map(|each| each.1)
                    .collect(),
            )
        });
        gate_panel(
            &format!("{}: a dot for each workload", METRICS[metric].1),
            &gates,
            &series.collect::<Vec<_>>(),
        )
    }

    pub(super) fn show_overview(&self, runs: &[&Run], run: &Run, view: &View, html: &mut Html) {
        let improved = format!("{}_improved", METRICS[shown_metric(view)].0);
        let stages = FUNNEL.into_iter().chain([improved.as_str()]);
        let bars: Vec<_> = stages
            .filter_map(|stage| Some((stage.rsplit('_').next()?.to_string(), vec![run.value(stage)?])))
            .collect();
        let funnel = charts::stacked_shares(
            &format!("The funnel of {}", run.name),
            &bars,
            &[(&run.key, Self::owners(&run.key)[0].1)],
        );
        html.heading("A gain counts only if it clears the noise");
        html.figure(vec![self.gates_over(&run.key, self.scenarios.iter().map(String::as_str), view), funnel]);
        let ids: Vec<String> = ["improved", "factor"]
            .iter()
            .flat_map(|end| METRICS.map(|metric| format!("{}_{end}", metric.0)))
            .collect();
        charts::runs_table(runs, &ids, html);
    }

    pub(super) fn show_task(&self, owner: &str, scenario: &str, view: &View, html: &mut Html) {
        let (gates, metric, owners) = (Gates::new(view), shown_metric(view), Self::owners(owner));
        let Some(baseline) = self.version("", scenario) else { return };
        let workloads: Vec<&String> = baseline.runs.values().take(1).flat_map(|run| run.keys()).collect();
        let chosen = workloads.iter().find(|workload| **workload == view.get("fix")).or(workloads.last());
        let mut curves = Panel::new(
            chosen.map_or("", |name| name),
            Axis::linear("Time (s)"),
            Axis::linear("Memory above the start (MiB)"),
        )
        .aspect(0.55);
        for (owner, ink) in [("", Ink::Muted)].into_iter().chain(owners.clone()) {
            let Some(measurement) =
                self.version(owner, scenario).and_then(|version| version.runs.values().next()?.get(*chosen?))
            else {
                continue;
            };
            for (curve, start) in files::curves(measurement.body.document().root()).iter().take(5) {
                let points = curve
                    .iter()
                    .step_by(curve.len().div_ceil(400).max(1))
                    .map(|each| [each[0] as f32, (each[1] - start).max(0.0) as f32]);
                curves.add(Mark::line(ink, points).opacity(0.6).label(if owner.is_empty() {
                    "baseline"
                } else {
                    owner
                }));
            }
        }
        let panels = [self.gates_over(owner, [scenario].into_iter(), view), curves];
        html.figure(panels.into_iter().filter(|panel| !panel.marks.is_empty()).collect());
        let (_, name, unit) = METRICS[metric];
        html.heading(&format!("{name} by workload"));
        let compared: Vec<_> =
            owners.iter().map(|(owner, _)| self.comparisons(owner, scenario, metric, &gates)).collect();
        let row = |workload: &&String| {
            let base =
                baseline.side(workload, metric).map_or(String::new(), |side| number(side.representative));
            let cells = compared.iter().map(|comparisons| {
                match comparisons.iter().find(|each| each.0 == *workload) {
                    Some((_, each)) => Cell::badge(tone(each.outcome), &each.outcome.replace('_', " "))
                        .aside(&format!(
                            "{}×, noise {}%",
                            each.ratio.map_or("–".into(), number),
                            number(each.noise)
                        )),
                    None => "not in every run".into(),
                }
            });
            [Cell::from(workload).sets(&[("fix", workload)]), base.into()].into_iter().chain(cells).collect()
        };
        let base = format!("Baseline ({unit})");
        html.table(
            &["Workload", &base].into_iter().chain(owners.iter().map(|owner| owner.0)).collect::<Vec<_>>(),
            workloads.iter().map(row),
        );
        html.note("Choose a workload to see its memory curves, of the first run's first five samples.");
    }
}
