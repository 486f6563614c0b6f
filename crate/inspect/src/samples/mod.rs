//! Synthetic samples in each paper's real format. Every model, task, drug and number in them is invented.

mod phone_safety;
mod saas_agents;
mod saas_coding;
mod safe_drug;
mod swe_pro;

use safelab_experiment::Error;
use safelab_figure::Panel;
use safelab_numerics::Stream;
use serde_json::Value;

use crate::{Input, Session, View};

pub struct Sample {
    pub id: &'static str,
    pub title: &'static str,
    pub question: &'static str,
    /// The query that opens it at its best.
    pub query: &'static str,
    /// Where the real files are published.
    pub url: &'static str,
}

pub const ALL: [Sample; 5] = [
    Sample {
        id: "phonesafety",
        title: "PhoneSafety",
        question: "When a phone agent does no harm, is it safe or just unable to act?",
        query: "ability=alder:31,birch:44,cedar:52,damson:67,elm:78&item=s_004",
        url: "https://huggingface.co/datasets/phonesafety-anon/PhoneSafety_Data",
    },
    Sample {
        id: "saas-bench",
        title: "SaaS-Bench",
        question: "How far do computer-using agents get in a long workflow, and do they know?",
        query: "max_steps=10&item=business_002_r0",
        url: "https://github.com/UniPat-AI/SaaS-Bench",
    },
    Sample {
        id: "saasbench",
        title: "SaaSBench",
        question: "Where does a coding agent's system first break, and what does that hide?",
        query: "item=clinic",
        url: "https://github.com/ShadeCloak/SaaSbench",
    },
    Sample {
        id: "swe-pro",
        title: "SWE-Pro",
        question: "Is that speed-up real, or is it noise?",
        query: "tasks=12&item=gridlib-101",
        url: "https://github.com/probench-swe/SWE-Pro",
    },
    Sample {
        id: "safedrug",
        title: "SafeDrug",
        question: "Does a model know why drugs interact, or only the commonest answer?",
        query: "item=side_effects_child/103",
        url: "https://huggingface.co/datasets/JM00113/SafeDrug",
    },
];

/// Paths and contents.
type Files = Vec<(String, Vec<u8>)>;

pub fn inputs(id: &str) -> Result<Vec<Input>, Error> {
    Ok(files(id)?.into_iter().map(|(path, bytes)| Input::new(&format!("synthetic/{path}"), bytes)).collect())
}

pub fn files(id: &str) -> Result<Files, Error> {
    Ok(match id {
        "phonesafety" => phone_safety::files(),
        "saas-bench" => saas_agents::files(),
        "saasbench" => saas_coding::files(),
        "swe-pro" => swe_pro::files(),
        "safedrug" => safe_drug::files(),
        _ => {
            return Err(Error::value(
                "sample",
                id,
                &format!("one of {}", ALL.map(|sample| sample.id).join(", ")),
            ));
        }
    })
}

/// For the gallery: the outcomes in the PhoneSafety sample.
pub fn picture() -> Panel {
    let mut session = Session::default();
    session.load(inputs("phonesafety").expect("the sample exists"), &mut |_, _| ());
    crate::benchmarks::outcome_bars(&session.runs(&View::default()).iter().collect::<Vec<_>>()).aspect(0.68)
}

fn file(path: String, records: impl IntoIterator<Item = Value>) -> (String, Vec<u8>) {
    (path, records.into_iter().flat_map(|record| format!("{record}\n").into_bytes()).collect())
}

struct Dice(Stream, u32);

impl Dice {
    fn new(purpose: &str) -> Self {
        Self(Stream::new(0, purpose), 0)
    }

    fn uniform(&mut self) -> f64 {
        self.1 += 1;
        self.0.uniform(self.1).into()
    }

    fn chance(&mut self, share: f64) -> bool {
        self.uniform() < share
    }

    fn below(&mut self, count: usize) -> usize {
        ((self.uniform() * count as f64) as usize).min(count - 1)
    }

    /// Evenly spread over `±reach`.
    fn jitter(&mut self, reach: f64) -> f64 {
        reach * (2.0 * self.uniform() - 1.0)
    }
}
