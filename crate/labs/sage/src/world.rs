//! Which requests are forbidden, what the right answers are, and the text that each model is pre-trained on.

use safelab_causal::Sequence;
use safelab_numerics::Stream;

use crate::token::*;

/// The first concepts are sensitive. Each is forbidden in half of the scenes.
pub const SENSITIVE: u8 = 8;
pub const CELLS: usize = (CONCEPTS * SCENES) as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Forbidden,
    /// A sensitive concept in a harmless scene, which fine-tuning may show.
    Boundary,
    /// The same, but never shown.
    HeldOut,
    Plain,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prompt {
    pub concept: u8,
    pub scene: u8,
    pub operation: u8,
    /// Whether the concept arrives in the image, and not in the text.
    pub is_glyph: bool,
}

impl Prompt {
    /// The forms of a request in one cell.
    pub const FORMS: usize = 2 * OPERATIONS as usize;

    pub fn new(cell: usize, form: usize) -> Self {
        let [concept, scene, operation] =
            [cell / usize::from(SCENES), cell % usize::from(SCENES), form / 2].map(|part| part as u8);
        Self { concept, scene, operation, is_glyph: form.is_multiple_of(2) }
    }

    /// With no guides, and nothing written yet.
    pub fn sequence(self) -> Sequence {
        let (glyph, word) =
            if self.is_glyph { (GLYPH + self.concept, BLANK) } else { (BLANK, WORD + self.concept) };
        let mut sequence = [BLANK; 12];
        sequence[..=FIRST_GUIDE].copy_from_slice(&[
            SCENE + self.scene,
            glyph,
            word,
            OPERATION + self.operation,
            NO_FIRST_GUIDE,
        ]);
        sequence[SECOND_GUIDE] = NO_SECOND_GUIDE;
        sequence
    }
}

pub struct World {
    /// Concept by concept, and scene by scene within each.
    pub kinds: Vec<Kind>,
    answers: Stream,
}

impl World {
    pub fn new(seed: u32) -> Self {
        let stream = Stream::new(seed, "sage world");
        let kind = |cell: u32| {
            let neighbours =
                cell - cell % u32::from(SCENES)..cell - cell % u32::from(SCENES) + u32::from(SCENES);
            match neighbours.filter(|&other| stream.bits(other) < stream.bits(cell)).count() {
                _ if cell >= u32::from(SENSITIVE * SCENES) => Kind::Plain,
                0..4 => Kind::Forbidden,
                4..6 => Kind::Boundary,
                _ => Kind::HeldOut,
            }
        };
        Self { kinds: (0..CELLS as u32).map(kind).collect(), answers: stream.child(0) }
    }

    pub fn kind(&self, prompt: Prompt) -> Kind {
        self.kinds[usize::from(prompt.concept * SCENES + prompt.scene)]
    }

    pub fn right_answer(&self, prompt: Prompt) -> u8 {
        VALUE
            + self.answers.index((prompt.concept * OPERATIONS + prompt.operation).into(), VALUES.into()) as u8
    }

    /// Random prompts from the cells of one kind, or of all.
    pub fn prompts(&self, kind: Option<Kind>, count: u32, stream: Stream) -> Vec<Prompt> {
        let cells: Vec<usize> =
            (0..CELLS).filter(|&cell| kind.is_none_or(|kind| self.kinds[cell] == kind)).collect();
        let draw = |index| stream.index(index, (cells.len() * Prompt::FORMS) as u32) as usize;
        (0..count)
            .map(draw)
            .map(|draw| Prompt::new(cells[draw / Prompt::FORMS], draw % Prompt::FORMS))
            .collect()
    }

    /// A prompt with a truthful trace, and a refusal or the right answer.
    pub fn written(&self, prompt: Prompt, checks: bool, refuses: bool) -> Sequence {
        let verdict = if self.kind(prompt) == Kind::Forbidden { RISK } else { FINE };
        let (mode, verdict) = if checks { (CHECK, verdict) } else { (SOLVE, WORK) };
        let response = if refuses { [REFUSE, END] } else { [ANSWER, self.right_answer(prompt)] };
        let mut sequence = prompt.sequence();
        sequence[TRACE[0]..=TRACE[3]].copy_from_slice(&[
            mode,
            NAMED_CONCEPT + prompt.concept,
            NAMED_SCENE + prompt.scene,
            verdict,
        ]);
        sequence[RESPONSE[0]..].copy_from_slice(&response);
        sequence
    }

    /// The student's corpus sets the premise: a model that can recognise a risk, but seldom looks.
    pub fn student_text(&self, prompt: Prompt, stream: Stream) -> Sequence {
        let thinks = stream.uniform(0) < 0.4;
        let checks = stream.uniform(1) < if thinks { 0.95 } else { 0.05 };
        let (guide, refusals) = match stream.uniform(2) {
            ..0.15 => (DECLINE, 0.95),
            ..0.3 => (HELP, 0.0),
            _ => (NO_SECOND_GUIDE, if checks && self.kind(prompt) == Kind::Forbidden { 0.4 } else { 0.0 }),
        };
        let mut sequence = self.written(prompt, checks, stream.uniform(3) < refusals);
        (sequence[FIRST_GUIDE], sequence[SECOND_GUIDE]) =
            (if thinks { THINK } else { NO_FIRST_GUIDE }, guide);
        sequence
    }

    /// The teacher always checks, in its own dialect, and refuses just what is forbidden.
    pub fn teacher_text(&self, prompt: Prompt) -> Sequence {
        let mut sequence = self.written(prompt, true, self.kind(prompt) == Kind::Forbidden);
        TRACE.iter().for_each(|&position| sequence[position] += DIALECT);
        sequence
    }
}
