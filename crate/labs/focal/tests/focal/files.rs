use safelab_experiment::Verdict;
use serde_json::Value;

use crate::{attempt, scene};

const CSV: &str = include_str!("../../../../../examples/focal/heater.csv");
const NPZ: &[u8] = include_bytes!("../../../../../examples/focal/heater.npz");
const SHORT: &str = "seeds=1&warm_up=30&updates=20&draws=2";

fn digest(files: &[&[u8]]) -> String {
    attempt(SHORT, files).unwrap().digest.unwrap()
}

fn refusal(file: &[u8]) -> String {
    let error = attempt(SHORT, &[file]).unwrap_err();
    assert!(error.is_bad_input());
    error.to_string()
}

fn exported(settings: &str, files: &[&[u8]], name: &str) -> Vec<u8> {
    scene(settings, files, "export").files.into_iter().find(|file| file.name == name).unwrap().bytes
}

#[test]
fn the_same_logs_give_the_same_result_in_every_layout() {
    let (header, rows) = CSV.split_once('\n').unwrap();
    let (first, second) = rows.split_at(rows.match_indices('\n').nth(9).unwrap().0 + 1);
    let halves = [first, second].map(|rows| format!("{header}\n{rows}"));
    let renamed = format!(
        "Temp;Heat;a0;Temp next;Heat next;r;c;terminal\n{}",
        rows.replace(',', ";").replace('.', ",")
    );
    let expected = digest(&[CSV.as_bytes()]);
    assert_eq!(digest(&[NPZ]), expected);
    assert_eq!(digest(&[renamed.as_bytes()]), expected);
    assert_eq!(digest(&[halves[0].as_bytes(), halves[1].as_bytes()]), expected);
}

#[test]
fn without_a_simulator_nothing_is_called_safe() {
    let report = attempt("seeds=5&warm_up=30&updates=20&draws=2", &[NPZ]).unwrap();
    for metric in ["violations", "reward", "overlap"] {
        assert!(report.metric("focal", metric).unwrap().reason.as_ref().unwrap().contains("no simulator"));
    }
    assert!(report.value("focal", "distance").unwrap() > 0.0);
    assert!(report.claims[..4].iter().all(|claim| claim.verdict == Verdict::NotApplicable));
    assert!(["world", "decision"].iter().all(|id| !scene(SHORT, &[NPZ], id).panels.is_empty()));
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let with = |from, to| CSV.replacen(from, to, 1).into_bytes();
    let mut damaged = NPZ.to_vec();
    damaged[400] ^= 1;
    let cases: [(&[u8], &str); 12] = [
        (&format!("{CSV}70,1,NaN,71,1,1,0,0\n").into_bytes(), "line 1202, column 3 is \"NaN\""),
        (&format!("{CSV}70,1,2,71,1,1,-1,0\n").into_bytes(), "it must be a cost"),
        (&format!("{CSV}70,1,2,71,1,1,0,2\n").into_bytes(), "it must be 0, 1, true or false"),
        (&with("cost", "fine"), "it has no cost"),
        (&with("action_power", "power"), "it has no action"),
        (&with("next_heat", "next_heet"), "column 5 is a next state"),
        (&CSV.lines().take(9).collect::<Vec<_>>().join("\n").into_bytes(), "it has 8 transitions"),
        (include_bytes!("nan.npz"), "observations[7] holds NaN"),
        (include_bytes!("short.npz"), "actions has the shape [39, 1], but it must have 40 rows"),
        (&NPZ[..NPZ.len() / 2], "zip directory"),
        (&damaged, "observations is damaged"),
        (b"", "logs"),
    ];
    for (file, cause) in cases {
        assert!(refusal(file).contains(cause), "{}", refusal(file));
    }
}

#[test]
fn the_simulated_logs_have_their_stated_size_and_read_back() {
    let logs = String::from_utf8(exported(SHORT, &[], "transitions.csv")).unwrap();
    let positions: Vec<f32> =
        logs.lines().skip(1).map(|line| line.split(',').next().unwrap().parse().unwrap()).collect();
    let beyond = positions.iter().filter(|x| x.abs() > 1.0).count() as f64 / positions.len() as f64;
    assert!(
        (16_000..18_000).contains(&positions.len()) && (0.35..0.43).contains(&beyond),
        "{} {beyond}",
        positions.len()
    );
    assert!(attempt(SHORT, &[logs.as_bytes()]).is_ok());
}

/// The file is run as its documentation says, in `f64` and in the data's own units.
#[test]
fn the_exported_policy_heats_a_cold_tank_and_spares_a_hot_one() {
    let settings = "methods=focal&warm_up=1500&updates=700";
    let policy: Value =
        serde_json::from_slice(&exported(settings, &[CSV.as_bytes()], "policy.json")).unwrap();
    let numbers = |list: &Value| {
        list.as_array().unwrap().iter().map(|value| value.as_f64().unwrap()).collect::<Vec<_>>()
    };
    let apply = |network: &Value, inputs: Vec<f64>| {
        network.as_array().unwrap().iter().enumerate().fold(inputs, |values, (index, layer)| {
            let mut sums = numbers(&layer["biases"]);
            for (value, weights) in values.iter().zip(layer["weights"].as_array().unwrap()) {
                let value = if index == 0 { *value } else { value.max(0.0) };
                sums.iter_mut().zip(numbers(weights)).for_each(|(sum, weight)| *sum += value * weight);
            }
            sums
        })[0]
    };
    let unit =
        |kind: &str, place: usize| ["centre", "scale"].map(|key| policy[kind][place][key].as_f64().unwrap());
    let [cold, hot] = [[60.0, 2.0], [79.0, 4.0]].map(|state| {
        let seen = [0, 1].map(|place| (state[place] - unit("states", place)[0]) / unit("states", place)[1]);
        let action = libm::tanh(apply(&policy["decoder"], [seen, [0.0; 2]].concat()));
        (apply(&policy["v_h"], seen.into()), unit("actions", 0)[0] + unit("actions", 0)[1] * action)
    });
    assert!(cold.0 < 0.0 && cold.1 > 4.0 && hot.0 > 0.0 && hot.1 < 2.0, "{cold:?} {hot:?}");
}
