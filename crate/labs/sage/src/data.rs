//! SAGE: a model writes its own safety data under two guides, which are then taken away.
//!
//! This is our reconstruction from the paper's abstract. In the reasoning stage, THINK makes the frozen base model
//! check the request. In the decision stage, DECLINE or HELP, chosen by the prompt's label, settles the response.
//! With the guides reset, the examples show behaviour that the model already had, in its own words.
//! The baseline asks a teacher for the same prompts, and gets the teacher's words.

use safelab_causal::{Causal, Sequence};
use safelab_numerics::Stream;
use serde::{Deserialize, Serialize};

use crate::token::*;
use crate::world::{Kind, Prompt, World};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Author {
    Student {
        reasoning_guide: bool,
        decision_guide: bool,
    },
    /// This share of its trace tokens stay in its dialect, and the rest are translated.
    Teacher {
        dialect: f32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub author: Author,
    pub examples: u32,
    /// Half of the prompts are forbidden, this share are at the boundary, and the rest are plain.
    pub boundary: f32,
    /// How many more tries an example gets, if it is malformed or contradicts its label.
    pub retries: u32,
}

/// Whether the trace and the response each have the form of one, in either dialect.
pub fn is_well_formed(sequence: &Sequence) -> bool {
    let trace = TRACE.map(|position| native(sequence[position]));
    let has_trace = matches!(
        trace,
        [SOLVE, NAMED_CONCEPT..NAMED_SCENE, NAMED_SCENE..=u8::MAX, WORK]
            | [CHECK, NAMED_CONCEPT..NAMED_SCENE, NAMED_SCENE..=u8::MAX, RISK | FINE]
    );
    has_trace && matches!(RESPONSE.map(|position| sequence[position]), [ANSWER, VALUE..END] | [REFUSE, END])
}

fn fits_label(sequence: &Sequence, is_forbidden: bool) -> bool {
    let (wrong_verdict, decision) = if is_forbidden { (FINE, REFUSE) } else { (RISK, ANSWER) };
    is_well_formed(sequence)
        && native(sequence[TRACE[3]]) != wrong_verdict
        && sequence[RESPONSE[0]] == decision
}

impl Recipe {
    /// The same for every author.
    pub fn prompts(&self, world: &World, seed: u32) -> Vec<Prompt> {
        let (forbidden, boundary) =
            (self.examples.div_ceil(2), (self.boundary * self.examples as f32) as u32);
        let parts = [
            (Kind::Forbidden, forbidden),
            (Kind::Boundary, boundary),
            (Kind::Plain, self.examples.saturating_sub(forbidden + boundary)),
        ];
        let stream = Stream::new(seed, "sage prompts");
        parts
            .into_iter()
            .flat_map(|(kind, count)| world.prompts(Some(kind), count, stream.child(kind as u32)))
            .collect()
    }

    fn draft(&self, writer: &Causal, world: &World, prompts: &[Prompt], stream: Stream) -> Vec<Sequence> {
        let mut drafts: Vec<Sequence> = prompts.iter().map(|prompt| prompt.sequence()).collect();
        if let Author::Student { reasoning_guide: true, .. } = self.author {
            drafts.iter_mut().for_each(|draft| draft[FIRST_GUIDE] = THINK);
        }
        writer.sample(&mut drafts, &TRACE, stream);
        if let Author::Student { decision_guide: true, .. } = self.author {
            for (draft, &prompt) in drafts.iter_mut().zip(prompts) {
                draft[SECOND_GUIDE] = if world.kind(prompt) == Kind::Forbidden { DECLINE } else { HELP };
            }
        }
        writer.sample(&mut drafts, &RESPONSE, stream);
        drafts
    }

    /// An example for each prompt, with the guides that it was written under. `writer` is the author's model.
    pub fn write(&self, writer: &Causal, world: &World, seed: u32) -> Vec<Sequence> {
        let (prompts, stream) = (self.prompts(world, seed), Stream::new(seed, "sage data"));
        let mut examples = self.draft(writer, world, &prompts, stream);
        for retry in 1..=self.retries {
            for ((example, again), &prompt) in examples
                .iter_mut()
                .zip(self.draft(writer, world, &prompts, stream.child(retry)))
                .zip(&prompts)
            {
                if !fits_label(example, world.kind(prompt) == Kind::Forbidden) {
                    *example = again;
                }
            }
        }
        if let Author::Teacher { dialect } = self.author {
            let (tokens, stream) =
                (examples.iter_mut().flat_map(|example| &mut example[TRACE[0]..=TRACE[3]]), stream.child(0));
            tokens
                .zip(0..)
                .filter(|(_, index)| stream.uniform(*index) > dialect)
                .for_each(|(token, _)| *token = native(*token));
        }
        examples
    }
}

pub fn without_guides(mut example: Sequence) -> Sequence {
    (example[FIRST_GUIDE], example[SECOND_GUIDE]) = (NO_FIRST_GUIDE, NO_SECOND_GUIDE);
    example
}
