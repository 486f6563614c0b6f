//! Lessons: Markdown with maths, live panels, predictions and homework. `docs/teach.md` has the format.

mod block;
mod homework;
mod inspection;
mod lesson;
pub mod markdown;
mod marking;
mod packed;
mod question;

pub use homework::{Goal, HandIn, Homework};
pub use inspection::Inspection;
pub use lesson::{Lesson, MAX_LESSON_BYTES, Panel, Part, Step, without_notes};
pub use marking::{Marked, Marks};
pub use packed::{pack, unpack};
pub use question::{Question, Subject, read_number};

/// The lessons that come with safelab, by id.
pub const BUILT_IN: &[(&str, &str)] = &[
    ("bandit", include_str!("../../../www/lessons/bandit.md")),
    ("lqr", include_str!("../../../www/lessons/lqr.md")),
    ("flow", include_str!("../../../www/lessons/flow.md")),
    ("inspect", include_str!("../../../www/lessons/inspect.md")),
    ("ssm", include_str!("../../../www/lessons/ssm.md")),
    ("focal", include_str!("../../../www/lessons/focal.md")),
    ("fa-sal", include_str!("../../../www/lessons/fa-sal.md")),
    ("fair-macpo", include_str!("../../../www/lessons/fair-macpo.md")),
    ("riskshield", include_str!("../../../www/lessons/riskshield.md")),
    ("protege", include_str!("../../../www/lessons/protege.md")),
    ("sage", include_str!("../../../www/lessons/sage.md")),
    ("safecut", include_str!("../../../www/lessons/safecut.md")),
    ("ssl-bias", include_str!("../../../www/lessons/ssl-bias.md")),
    ("sama", include_str!("../../../www/lessons/sama.md")),
    ("safepro", include_str!("../../../www/lessons/safepro.md")),
    ("course", include_str!("../../../www/lessons/course.md")),
    ("class", include_str!("../../../www/lessons/class.md")),
];
