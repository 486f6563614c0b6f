//! The files that the lab offers. `docs/focal.md` describes them.

use safelab_numerics::network::Network;

use crate::acting::{Policy, SPREAD_LIMITS};
use crate::critics::{Cell, Critics, Side};
use crate::cvae::LATENTS;
use crate::dataset::{Column, Dataset};

fn joined(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

fn network(network: &Network) -> String {
    let layers = network.layers.iter().map(|layer| {
        let weights = joined((0..layer.rows() - 1).map(|row| format!("[{}]", joined(layer.row(row)))));
        format!(r#"{{"weights":[{weights}],"biases":[{}]}}"#, joined(layer.row(layer.rows() - 1)))
    });
    format!("[{}]", joined(layers))
}

fn columns(columns: &[Column]) -> String {
    let escape = |letter: char| match letter {
        '"' | '\\' | '\0'..' ' => format!("\\u{:04x}", letter as u32),
        _ => letter.into(),
    };
    joined(columns.iter().map(|Column { name, centre, scale }| {
        format!(
            r#"{{"name":"{}","centre":{centre},"scale":{scale}}}"#,
            name.chars().map(escape).collect::<String>()
        )
    }))
}

pub fn policy(Policy { critics, actor, rule }: &Policy, data: &Dataset, method: &str) -> String {
    let twins = |side: &Side| joined(side.online().map(network));
    let spreads = if rule.adaptive { SPREAD_LIMITS } else { [1.0; 2] };
    let fields = [
        ("format", r#""safelab-focal-policy-1""#.into()),
        ("method", format!(r#""{method}""#)),
        ("states", format!("[{}]", columns(&data.states))),
        ("actions", format!("[{}]", columns(&data.actions))),
        ("latents", LATENTS.to_string()),
        ("candidates", rule.candidates.to_string()),
        ("spread_limits", format!("[{}]", joined(spreads))),
        ("latent_clip", rule.clip.to_string()),
        ("decoder", network(&actor.decoder.network)),
        ("v_h", network(&critics.danger.value.network)),
        ("q_h", format!("[{}]", twins(&critics.danger))),
        ("q_r", format!("[{}]", twins(&critics.reward))),
    ];
    format!("{{\n{}\n}}\n", fields.map(|(key, value): (_, String)| format!(r#""{key}":{value}"#)).join(",\n"))
}

/// What the critics make of each transition, in the order of the data.
pub fn verdicts(critics: &Critics, data: &Dataset) -> String {
    let judgement = critics.judge(&data.rows.minibatch(0, data.rows.count()));
    let line = |row| {
        let cell = match judgement.cell(row) {
            Cell::Feasible => "feasible",
            Cell::Infeasible => "infeasible",
            Cell::BadAction => "bad_action",
            Cell::Disputed => "disputed",
        };
        format!("{row},{cell},{},{}\n", judgement.danger.states[row], judgement.danger.actions[row])
    };
    ["row,cell,v_h,q_h\n".into()].into_iter().chain((0..data.rows.count()).map(line)).collect()
}

/// Simulated data, in the layout that the lab reads.
pub fn transitions(data: &Dataset) -> String {
    let names =
        |columns: &[Column], prefix| joined(columns.iter().map(|column| format!("{prefix}{}", column.name)));
    let header = format!(
        "{},{},{},reward,cost,done\n",
        names(&data.states, ""),
        names(&data.actions, ""),
        names(&data.states, "next_")
    );
    let lines = data.rows.iter().map(|row| {
        let scalars = [row.reward, (row.dangers[1] > 0.0).into(), row.ends.into()];
        joined([row.state, row.action, row.next, &scalars].into_iter().flatten()) + "\n"
    });
    [header].into_iter().chain(lines).collect()
}
