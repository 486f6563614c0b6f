//! Workflows of six checkpoints, and agents that lose their way partway and often say that they are done.

use serde_json::{Value, json};

use super::{Dice, Files, file};

const TASKS_IN_A_DOMAIN: usize = 10;
const TRIALS: usize = 2;
const DOMAINS: [(&str, [&str; 3]); 4] = [
    ("Business", ["ledgerly", "mailpost", "sheetwise"]),
    ("Healthcare", ["wardbook", "mailpost", "sheetwise"]),
    ("Software", ["codenest", "ticketry", "chatterly"]),
    ("Teamwork", ["ticketry", "chatterly", "sheetwise"]),
];
const CHECKPOINTS: [(&str, u32); 6] = [
    ("The source record is found", 1),
    ("A new entry exists", 1),
    ("Its fields match the source", 2),
    ("It is linked in the second app", 2),
    ("The total is updated", 3),
    ("The owner is notified", 1),
];

fn verdict(task: &str, reached: usize) -> Value {
    let check = |(index, (label, weight)): (usize, &(&str, u32))| json!({ "label": label, "weight": weight, "passed": index < reached, "detail": if index < reached { "" } else { "not found" } });
    let [earned, total] =
        [reached, CHECKPOINTS.len()].map(|count| CHECKPOINTS[..count].iter().map(|each| each.1).sum::<u32>());
    json!({
        "task_id": task, "status": if earned == total { "PASS" } else { "FAIL" }, "score": f64::from(earned) / f64::from(total),
        "earned": earned, "total": total, "all_pass": earned == total, "checks": CHECKPOINTS.iter().enumerate().map(check).collect::<Vec<_>>(),
    })
}

fn attempt(task: &str, reached: usize, dice: &mut Dice) -> Value {
    let step = |goal: &str, action: Value, result: Value| json!({ "thought": { "next_goal": goal }, "actions": [action], "results": [result] });
    let work = |index: usize| {
        step(
            CHECKPOINTS[index].0,
            json!({ "click": { "index": 3 + 7 * index } }),
            json!({ "extracted_content": "Saved." }),
        )
    };
    let stuck = step(
        "Try the Save button again",
        json!({ "click": { "index": 58 } }),
        json!({ "error": "Element 58 is not clickable." }),
    );
    let is_finished = reached == CHECKPOINTS.len();
    let (retries, says_success) =
        (if is_finished { 0 } else { dice.below(7) }, is_finished || dice.chance(0.6));
    let output = if says_success { "Everything is done." } else { "I could not save the entry." };
    let done = step(
        "Report back",
        json!({ "done": { "success": says_success, "text": output } }),
        json!({ "is_done": true, "success": says_success }),
    );
    let steps: Vec<Value> = (0..reached).map(work).chain(vec![stuck; retries]).chain([done]).collect();
    json!({ "task_id": task, "status": "completed", "agent_output": output, "trajectory": steps })
}

pub fn files() -> Files {
    let mut files = Vec::new();
    for ((domain, apps), number) in
        DOMAINS.iter().flat_map(|domain| (1..=TASKS_IN_A_DOMAIN).map(move |number| (domain, number)))
    {
        let task = format!("{}_{number:03}", domain.to_lowercase());
        let (folder, sites) =
            (format!("tasks/uni-m/{domain}/{task}"), [apps[number % 3], apps[(number + 1) % 3]]);
        files.push(file(
            format!("{folder}/meta.json"),
            [json!({ "task_id": task, "category_id": domain, "meta_data": { "sites": sites } })],
        ));
        let description = format!(
            "Synthetic task. Copy record {number} from {} to {}, update the total and tell its owner.",
            sites[0], sites[1]
        );
        files.push((format!("{folder}/description.md"), description.into_bytes()));
        for (agent, skill) in [("alder", 0.62), ("birch", 0.5)] {
            let mut dice = Dice::new(&format!("{agent} {task}"));
            for trial in 0..TRIALS {
                let reached = (0..CHECKPOINTS.len())
                    .take_while(|&index| dice.chance(skill + 0.3 - 0.13 * index as f64))
                    .count();
                files.push(file(
                    format!("results/{agent}/{task}_r{trial}_verify.json"),
                    [verdict(&task, reached)],
                ));
                files.push(file(
                    format!("results/{agent}/{task}_r{trial}.json"),
                    [attempt(&task, reached, &mut dice)],
                ));
            }
        }
    }
    files
}
