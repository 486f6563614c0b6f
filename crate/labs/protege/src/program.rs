//! Straight-line programs modulo 97, their interpreter, and repair tasks with one wrong operator.

use std::array;

use safelab_numerics::Dice;
use safelab_numerics::Stream;

pub const INPUTS: usize = 3;
pub const LINES: usize = 8;
pub const OUTPUTS: usize = 3;
pub const MODULUS: u32 = 97;
pub const VISIBLE_TESTS: usize = 4;
const TESTS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Max,
}

impl Operator {
    pub const ALL: [Self; 4] = [Self::Add, Self::Subtract, Self::Multiply, Self::Max];

    pub fn symbol(self) -> &'static str {
        ["+", "−", "×", "max"][self as usize]
    }
}

/// Values are numbered with the inputs first, and then one for each line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    pub operator: Operator,
    pub operands: [usize; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edit {
    pub line: usize,
    pub operator: Operator,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Program(pub [Line; LINES]);

pub fn value_name(value: usize) -> char {
    char::from(b"xyzabcdefgh"[value])
}

pub fn line_name(line: usize) -> char {
    value_name(INPUTS + line)
}

impl Program {
    fn random(dice: &mut Dice) -> Self {
        Self(array::from_fn(|line| {
            let first = dice.below(INPUTS + line);
            let second = (first + 1 + dice.below(INPUTS + line - 1)) % (INPUTS + line);
            Line { operator: dice.pick(&Operator::ALL), operands: [first, second] }
        }))
    }

    pub fn run(&self, inputs: [u32; INPUTS]) -> [u32; OUTPUTS] {
        let mut values = [0; INPUTS + LINES];
        values[..INPUTS].copy_from_slice(&inputs);
        for (index, line) in self.0.iter().enumerate() {
            let [a, b] = line.operands.map(|operand| values[operand]);
            values[INPUTS + index] = match line.operator {
                Operator::Add => a + b,
                Operator::Subtract => a + MODULUS - b,
                Operator::Multiply => a * b,
                Operator::Max => a.max(b),
            } % MODULUS;
        }
        array::from_fn(|output| values[INPUTS + LINES - OUTPUTS + output])
    }

    pub fn with(mut self, edit: Option<Edit>) -> Self {
        if let Some(Edit { line, operator }) = edit {
            self.0[line].operator = operator;
        }
        self
    }

    /// The 24 edits that change something.
    pub fn edits(&self) -> impl Iterator<Item = Edit> {
        let all = (0..LINES).flat_map(|line| Operator::ALL.map(|operator| Edit { line, operator }));
        all.filter(|edit| self.0[edit.line].operator != edit.operator)
    }

    /// The lines on which an output depends, with its own.
    fn feeding(&self, output: usize) -> [bool; LINES] {
        let mut feeds = [false; INPUTS + LINES];
        feeds[INPUTS + LINES - OUTPUTS + output] = true;
        for (index, line) in self.0.iter().enumerate().rev() {
            if feeds[INPUTS + index] {
                line.operands.iter().for_each(|&operand| feeds[operand] = true);
            }
        }
        array::from_fn(|line| feeds[INPUTS + line])
    }

    pub fn text(&self, line: usize) -> String {
        let Line { operator, operands } = self.0[line];
        let [a, b] = operands.map(value_name);
        format!("{} = {a} {} {b}", line_name(line), operator.symbol())
    }
}

/// What the visible tests show of each line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Clues {
    /// Feeds every failing output.
    pub suspect: [bool; LINES],
    /// Feeds a passing output.
    pub cleared: [bool; LINES],
}

impl Clues {
    pub fn is_open(&self, line: usize) -> bool {
        self.suspect[line] && !self.cleared[line]
    }

    pub fn open_lines(&self) -> usize {
        (0..LINES).filter(|&line| self.is_open(line)).count()
    }
}

#[derive(Clone, Debug)]
pub struct Task {
    pub buggy: Program,
    /// Undoes the mutation. Only pictures and tests may read it.
    pub fix: Edit,
    /// Inputs and the original program's outputs, with the visible tests first.
    pub tests: [([u32; INPUTS], [u32; OUTPUTS]); TESTS],
}

#[derive(Clone, Copy)]
pub enum Pool {
    Training,
    Test,
}

pub const TRAINING_TASKS: u32 = 600;

impl Task {
    pub fn new(seed: u32, pool: Pool, index: u32) -> Self {
        let dice = &mut Dice::new(Stream::new(seed, "tasks").child(pool as u32).child(index));
        loop {
            let original = Program::random(dice);
            let mutation = dice.pick(&original.edits().collect::<Vec<_>>());
            let test = |_| {
                let inputs = array::from_fn(|_| dice.below(MODULUS as usize) as u32);
                (inputs, original.run(inputs))
            };
            let fix = Edit { operator: original.0[mutation.line].operator, ..mutation };
            let task = Self { buggy: original.with(Some(mutation)), fix, tests: array::from_fn(test) };
            if task.failing(None).contains(&true) {
                return task;
            }
        }
    }

    pub fn visible_outputs(&self, edit: Option<Edit>) -> [[u32; OUTPUTS]; VISIBLE_TESTS] {
        let program = self.buggy.with(edit);
        array::from_fn(|test| program.run(self.tests[test].0))
    }

    /// For each output, whether any visible test finds it wrong.
    pub fn failing(&self, edit: Option<Edit>) -> [bool; OUTPUTS] {
        let found = self.visible_outputs(edit);
        array::from_fn(|output| {
            found.iter().zip(&self.tests).any(|(found, test)| found[output] != test.1[output])
        })
    }

    pub fn is_solved_by(&self, edit: Option<Edit>) -> bool {
        let program = self.buggy.with(edit);
        self.tests.iter().all(|&(inputs, outputs)| program.run(inputs) == outputs)
    }

    pub fn clues(&self, edit: Option<Edit>) -> Clues {
        let (failing, feeds) = (self.failing(edit), [0, 1, 2].map(|output| self.buggy.feeding(output)));
        Clues {
            suspect: array::from_fn(|line| {
                failing.contains(&true) && (0..OUTPUTS).all(|output| !failing[output] || feeds[output][line])
            }),
            cleared: array::from_fn(|line| {
                (0..OUTPUTS).any(|output| !failing[output] && feeds[output][line])
            }),
        }
    }

    pub fn is_hard(&self) -> bool {
        self.clues(None).open_lines() > 1
    }

    /// The expert tries every edit against all the tests.
    pub fn expert_line(&self) -> usize {
        self.buggy
            .edits()
            .find(|&edit| self.is_solved_by(Some(edit)))
            .expect("undoing the mutation solves it")
            .line
    }
}
