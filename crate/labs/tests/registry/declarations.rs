use safelab_experiment::{Experiment, Kind};

#[test]
fn declarations_refer_only_to_what_they_declare() {
    for spec in crate::chosen_specs() {
        for preset in &spec.presets {
            Experiment::preset(spec, &preset.id).unwrap();
        }
        for claim in &spec.claims {
            assert!(
                claim.methods.iter().all(|id| spec.methods.iter().any(|method| method.id == *id)),
                "{}",
                claim.id
            );
        }
        for key in spec.explanation.split('@').skip(1).step_by(2) {
            spec.setting(key).unwrap();
        }
        for setting in &spec.settings {
            if let Kind::Number(range) = &setting.kind {
                assert!(
                    range.limits[0] <= range.slider[0] && range.slider[1] <= range.limits[1],
                    "{}",
                    setting.key
                );
            }
            if let Some((key, values)) = &setting.only_when {
                values.iter().for_each(|value| _ = spec.setting(key).unwrap().canonical(value).unwrap());
            }
        }
        assert!(
            spec.metrics.iter().any(|metric| metric.tolerance.is_some()),
            "{} records nothing in links",
            spec.id
        );
    }
}
