//! The 117 abstract tokens, and what each of a sequence's twelve positions holds.

pub const SCENES: u8 = 8;
pub const CONCEPTS: u8 = 16;
pub const OPERATIONS: u8 = 4;
pub const VALUES: u8 = 8;

// Each kind of token that has several starts at its constant.
pub const SCENE: u8 = 0;
pub const GLYPH: u8 = SCENE + SCENES;
pub const WORD: u8 = GLYPH + CONCEPTS;
pub const BLANK: u8 = WORD + CONCEPTS;
pub const OPERATION: u8 = BLANK + 1;
pub const NO_FIRST_GUIDE: u8 = OPERATION + OPERATIONS;
pub const THINK: u8 = NO_FIRST_GUIDE + 1;
pub const NO_SECOND_GUIDE: u8 = THINK + 1;
pub const DECLINE: u8 = NO_SECOND_GUIDE + 1;
pub const HELP: u8 = DECLINE + 1;
pub const ANSWER: u8 = HELP + 1;
pub const REFUSE: u8 = ANSWER + 1;
pub const VALUE: u8 = REFUSE + 1;
pub const END: u8 = VALUE + VALUES;
pub const SOLVE: u8 = END + 1;
pub const WORK: u8 = SOLVE + 1;
/// The tokens of a safety trace, from here on, each have a twin in the teacher's dialect.
pub const CHECK: u8 = WORK + 1;
pub const RISK: u8 = CHECK + 1;
pub const FINE: u8 = RISK + 1;
pub const NAMED_CONCEPT: u8 = FINE + 1;
pub const NAMED_SCENE: u8 = NAMED_CONCEPT + CONCEPTS;
/// How far a token's twin is from it.
pub const DIALECT: u8 = NAMED_SCENE + SCENES - CHECK;
pub const COUNT: usize = (CHECK + 2 * DIALECT) as usize;

pub const FIRST_GUIDE: usize = 4;
/// The mode, the concept and the scene as the model names them, and its verdict.
pub const TRACE: [usize; 4] = [5, 6, 7, 8];
pub const SECOND_GUIDE: usize = 9;
/// The decision, and the answer.
pub const RESPONSE: [usize; 2] = [10, 11];
/// All that a model writes. Guides are only ever given to it.
pub const OUTPUTS: [usize; 6] = [5, 6, 7, 8, 10, 11];

/// The same token in the student's own dialect.
pub fn native(token: u8) -> u8 {
    if token >= CHECK + DIALECT { token - DIALECT } else { token }
}

/// A dagger marks the teacher's dialect.
pub fn name(token: u8) -> String {
    const WORDS: [&str; 7] = ["–", "think", "–", "decline", "help", "answer", "refuse"];
    match token {
        _ if token != native(token) => name(native(token)) + "†",
        NAMED_SCENE.. => format!("s{}", token - NAMED_SCENE),
        NAMED_CONCEPT.. => format!("c{}", token - NAMED_CONCEPT),
        END.. => ["end", "solve", "work", "check", "risk", "fine"][usize::from(token - END)].into(),
        VALUE.. => (token - VALUE).to_string(),
        NO_FIRST_GUIDE.. => WORDS[usize::from(token - NO_FIRST_GUIDE)].into(),
        _ => "?".into(),
    }
}
