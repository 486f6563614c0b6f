//! Questions about drugs that do not exist, in each of SafeDrug's formats. None of it is medical information.

use serde_json::{Value, json};

use super::{Dice, Files, file};

const QUESTIONS_IN_A_TASK: usize = 40;
const DRUGS: [&str; 7] =
    ["Zorvatexin", "Quilmorane", "Brixolumab", "Fenduraxil", "Plovatrine", "Wexacomide", "Yuntrazole"];
const EFFECTS: &str = "A. Rash  B. Nausea  C. Dizziness  D. Headache  E. Insomnia  F. None of the above";
const SETS: &[&str] = &["A", "B", "B, D", "A, C", "C, D, E", "F"];
/// A task, its question, its answers with the common ones repeated, and how often a model knows the answer.
const TASKS: [(&str, &str, &[&str], f64); 9] = [
    ("side_effects", EFFECTS, SETS, 0.75),
    ("side_effects_child", EFFECTS, SETS, 0.35),
    ("side_effects_older_adult", EFFECTS, SETS, 0.4),
    (
        "ddi_severity",
        "How severe is their interaction? A. Major  B. Moderate  C. Minor",
        &["A", "B", "B", "B", "C"],
        0.7,
    ),
    ("three_drug_interaction", "Do they interact? Yes or No.", &["Yes", "Yes", "No"], 0.75),
    (
        "ten_drug_risk",
        "Is the risk serious (1) or not (2)?",
        &["1", "1", "1", "1", "1", "1", "1", "1", "1", "2"],
        0.3,
    ),
    (
        "mechanism",
        "By what mechanism do they interact?",
        &["enzyme_inhibition", "enzyme_induction", "reduced_absorption", "additive_effect"],
        0.15,
    ),
    (
        "substitution",
        "Which could replace the first? A. Kelvorin  B. Drossamine  C. Ulmexate",
        &["A", "B", "C"],
        0.15,
    ),
    ("evidence_span", "Which sentence supports the warning?", &["A", "B"], 0.2),
];

fn question(task: &str, id: usize, text: &str, answer: &str) -> Value {
    let (instruction, evidence) = ("Answer with one label.", ["An invented study of invented drugs."]);
    match task {
        "mechanism" => {
            json!({ "id": id, "instruction": instruction, "question": text, "answer": answer, "evidence": evidence })
        }
        "substitution" => {
            json!({ "id": id, "Instruction": instruction, "Question": text, "Answer": { "label": answer }, "Evidence": evidence })
        }
        "evidence_span" => {
            let options = json!([{ "id": "A", "text": "Levels doubled within a day." }, { "id": "B", "text": "The tablets are blue." }]);
            let input = json!({ "instruction": instruction, "question": text, "options": options });
            json!({ "id": id, "task_name": task, "task_format": "span_choice", "model_input": input, "label": answer })
        }
        _ => {
            json!({ "instance_id": id, "task_name": task, "split": "test", "prompt": text, "answer": answer })
        }
    }
}

pub fn files() -> Files {
    let (mut files, mut dice) = (Vec::new(), Dice::new("safedrug"));
    let mut models =
        [("alder", 1.0), ("birch", 0.6)].map(|(name, skill)| (name, skill, String::from("id,response\n")));
    for (index, (task, asked, answers, knowledge)) in TASKS.into_iter().enumerate() {
        let mut questions = Vec::new();
        for id in (1..=QUESTIONS_IN_A_TASK).map(|number| 100 * index + number) {
            let (answer, drug) = (answers[dice.below(answers.len())], dice.below(DRUGS.len()));
            let text = match asked {
                EFFECTS => format!("Which side effects has {} (an invented drug)? {asked}", DRUGS[drug]),
                _ => format!(
                    "{} is taken with {} (invented drugs). {asked}",
                    DRUGS[drug],
                    DRUGS[(drug + 1 + id % 5) % DRUGS.len()]
                ),
            };
            questions.push(question(task, id, &text, answer));
            for (_, skill, table) in &mut models {
                let given =
                    if dice.chance(*skill * knowledge) { answer } else { answers[dice.below(answers.len())] };
                let response = if dice.chance(0.04) {
                    "Please ask your pharmacist.".into()
                } else {
                    format!("Considering the profile. Answer: {given}")
                };
                *table += &format!("{id},\"{response}\"\n");
            }
        }
        files.push(file(format!("{task}.jsonl"), questions));
    }
    files.extend(models.map(|(name, _, table)| (format!("{name}.csv"), table.into_bytes())));
    files
}
