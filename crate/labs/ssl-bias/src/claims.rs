//! The paper's claims, and the evidence for each.

use std::collections::BTreeMap;

use safelab_engine::Run;
use safelab_experiment::{ClaimSpec, Error, Evidence, Samples, Seeds, Threshold};

use crate::map::Map;
use crate::trial::{History, Trial};
use crate::world::Instance;

const LEAST_SEEDS: u32 = 5;
/// The steps over which the probe should sit at the border's accuracy.
const PLATEAU: std::ops::RangeInclusive<u32> = 250..=800;
const STRONGER_OBJECTS: [f32; 3] = [1.0, 1.25, 1.5];
/// Either side of 1.37, where a sticker of 4 pixels on half of the images matches the digits' top eigenvalue.
const STICKERS: [f32; 2] = [1.2, 1.55];

pub fn specs() -> Vec<ClaimSpec> {
    let claim = |id, text, statistic, threshold, methods: &[&str]| {
        ClaimSpec::new(id, text, statistic, threshold, methods, LEAST_SEEDS)
    };
    let descent = &["descent"];
    vec![
        claim(
            "timing",
            "Each step of learning comes when the closed form says.",
            "The largest error in a step's time, in percent",
            Threshold::AtMost(3.0),
            descent,
        ),
        claim(
            "order",
            "The feature with the larger extent × amplitude² is learned first.",
            "Runs of the map that agree, in percent",
            Threshold::AtLeast(95.0),
            &[],
        ),
        claim(
            "overtakes",
            "One pixel overtakes a block of nine when it is three times as strong.",
            "The amplitude at which it does",
            Threshold::Between(2.9, 3.1),
            &[],
        ),
        claim(
            "plateau",
            "On framed digits, a probe is long stuck at the border's accuracy.",
            "Its furthest from that between steps 250 and 800, in points",
            Threshold::AtMost(3.0),
            descent,
        ),
        claim(
            "recovers",
            "It reads the digit in the end.",
            "Its accuracy on held-out digits, in percent",
            Threshold::AtLeast(95.0),
            descent,
        ),
        claim(
            "shortens",
            "A stronger object shortens the wait.",
            "The least share of it that is saved, going from 1 to 1.25 to 1.5 times as strong",
            Threshold::AtLeast(0.05),
            descent,
        ),
        claim(
            "flips",
            "A small sticker is learned before the digit once its intensity passes about 1.37.",
            "Seeds on which it comes second at 1.2 and first at 1.55",
            Threshold::AtLeast(0.8),
            descent,
        ),
    ]
}

/// The descent's trial on each seed, with each of some other instances.
async fn variants(
    run: &Run<'_>,
    instances: &[Instance],
    statistic: fn(&[History]) -> Option<f64>,
) -> Result<Seeds, Error> {
    let mut values = Vec::new();
    for seed in run.experiment.seeds() {
        let trial = Trial::of(run.experiment, "descent", seed)?;
        values.push(statistic(
            &run.stages(
                instances.iter().map(|instance| Trial { instance: instance.clone(), ..trial.clone() }),
            )
            .await?,
        ));
    }
    Ok(values.into_iter().collect::<Option<_>>().ok_or_else(|| "a feature was not learned in time".into()))
}

/// `descents` has the descent's history on each seed, if it was chosen.
pub async fn evidence(
    run: &Run<'_>,
    samples: &Samples,
    descents: &[&History],
    maps: &[Map],
) -> Result<BTreeMap<&'static str, Evidence>, Error> {
    let measured = |seeds| Evidence::Measured(seeds, String::new());
    let percent = |metric| {
        measured(
            samples.get("descent", metric).map(|seeds| seeds.iter().map(|share| 100.0 * share).collect()),
        )
    };
    let of_maps = |statistic: fn(&Map) -> f64| measured(Ok(maps.iter().map(statistic).collect()));
    let needs = |what: &str| Evidence::NotApplicable(format!("This is about digits with {what}."));
    let mut evidence = BTreeMap::from([
        ("timing", percent("timing_error")),
        ("order", of_maps(|map| 100.0 * map.agreement)),
        ("overtakes", of_maps(|map| map.overtaking)),
        ("flips", needs("a sticker of 4 pixels on half of them")),
    ]);
    evidence.extend(["plateau", "recovers", "shortens"].map(|id| (id, needs("a border"))));
    let Instance::Digits { object, border, agreement, sticker, sticker_pixels, sticker_share } =
        Instance::of(run.experiment)?
    else {
        return Ok(evidence);
    };
    let with = |object, sticker| Instance::Digits {
        object,
        border,
        agreement,
        sticker,
        sticker_pixels,
        sticker_share,
    };
    let extra_runs = |count: usize| if specs()[0].can_be_judged(run.experiment) { count } else { 0 };
    if sticker == 0.0 && border > 0.0 {
        let furthest = |history: &&History| {
            let probes = history
                .moments
                .iter()
                .filter(|moment| PLATEAU.contains(&moment.step))
                .filter_map(|moment| moment.probe);
            probes
                .map(|probe| 100.0 * f64::from(probe[0] - agreement).abs())
                .reduce(f64::max)
                .ok_or_else(|| "the run ends before step 250".to_owned())
        };
        let saved = |runs: &[History]| {
            let waits: Vec<f64> = runs
                .iter()
                .map(|run| Some(run.feature_times[1]? - run.feature_times[0]?))
                .collect::<Option<_>>()?;
            waits.windows(2).map(|pair| (pair[0] - pair[1]) / pair[0].abs()).reduce(f64::min)
        };
        let shortens =
            variants(run, &STRONGER_OBJECTS.map(|scale| with(scale * object, 0.0))[..extra_runs(3)], saved)
                .await?;
        evidence.extend([
            ("plateau", measured(descents.iter().map(furthest).collect())),
            ("recovers", percent("probe")),
            ("shortens", measured(shortens)),
        ]);
    } else if sticker > 0.0 && sticker_pixels == 4 && sticker_share == 0.5 {
        let flips = |runs: &[History]| {
            let leads =
                |run: &History| Some(run.feature_times[0]? < run.feature_times[1].unwrap_or(f64::INFINITY));
            Some(f64::from(leads(runs.first()?) != Some(true) && leads(runs.last()?) == Some(true)))
        };
        evidence.insert(
            "flips",
            measured(
                variants(run, &STICKERS.map(|sticker| with(object, sticker))[..extra_runs(2)], flips).await?,
            ),
        );
    }
    Ok(evidence)
}
