//! Damage to bytes, to words, and to the values of JSON.

use std::collections::BTreeSet;
use std::ops::Range;

use safelab_numerics::Stream;
use serde_json::{Value, json};

use crate::{Files, Seed};

/// Repeats stop here, which is enough for a quadratic cost or a deep recursion to show.
const MOST_GROWTH: usize = 150_000;
const NUMBERS: &str = "0 -0 -1 1 2 0.5 255 256 65535 65536 100000 2147483648 4294967295 4294967296 \
    9223372036854775807 18446744073709551615 1e9 1e30 3e38 -3e38 1e308 -1e308 1e999 1e-45 5e-324 NaN inf \
    -Infinity 2^63 2^64 0x10 1,000";
const ODD: [&str; 24] = [
    "", " ", "\0", "\n", "\r", "\t", "\"", "\\", "%", "%FF", "..", ",", "|", " | ", "é", "İ", "ß", "−", "１",
    "😀", "\u{FEFF}", "\u{202E}", "\u{301}", "\\ud800",
];
const NESTS: [(&str, &str); 12] = [
    ("[", "]"),
    ("(", ")"),
    ("{", "}"),
    ("{\"a\":", "}"),
    ("> ", ""),
    ("- ", ""),
    ("*", "*"),
    ("-", ""),
    ("\\sqrt", ""),
    ("x^", ""),
    ("\\left(", "\\right)"),
    ("\\not", ""),
];

pub struct Mutator {
    stream: Stream,
    seeds: Vec<Seed>,
    words: Vec<Vec<u8>>,
}

struct Dice(Stream, u32);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.1 += 1;
        self.0.index(self.1, count.max(1) as u32) as usize
    }

    fn pick<'a, T>(&mut self, options: &'a [T]) -> &'a T {
        &options[self.below(options.len())]
    }

    /// As likely to be short as long.
    fn size(&mut self, most: usize) -> usize {
        let shift = self.below(most.max(1).ilog2() as usize + 1);
        self.below((most >> shift) + 1)
    }

    fn repeats(&mut self, bytes: usize) -> usize {
        self.size(MOST_GROWTH / bytes.max(1))
    }

    fn number(&mut self) -> &'static str {
        self.pick(&NUMBERS.split(' ').collect::<Vec<_>>())
    }
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.-".contains(byte)
}

/// The bytes around `at` that pass a test.
fn around(bytes: &[u8], at: usize, is_inside: impl Fn(&u8) -> bool) -> Range<usize> {
    at - bytes[..at].iter().rev().take_while(|byte| is_inside(byte)).count()
        ..at + bytes[at..].iter().take_while(|byte| is_inside(byte)).count()
}

impl Mutator {
    pub fn new(seed: u32, target: &str, seeds: Vec<Seed>) -> Self {
        let files = seeds.iter().flat_map(|seed| &seed.files);
        let words = files.flat_map(|file| file.bytes.split(|byte| !is_in_word(byte)));
        let words: BTreeSet<&[u8]> =
            words.filter(|word| word.first().is_some_and(u8::is_ascii_alphabetic)).collect();
        Self { stream: Stream::new(seed, target), words: words.into_iter().map(Vec::from).collect(), seeds }
    }

    /// The first rounds leave each seed as it is, to show that it reaches the code.
    pub fn is_seed(&self, round: u32) -> bool {
        (round as usize) < self.seeds.len()
    }

    pub fn input(&self, round: u32) -> (&str, Files) {
        let Seed { link, files, pack } = &self.seeds[round as usize % self.seeds.len()];
        let (mut files, dice) = (files.clone(), &mut Dice(self.stream.child(round), 0));
        let mut damage = |files: &mut Files, times: usize| {
            for _ in 0..dice.below(times + 1).max(usize::from(times > 1)) {
                let index = dice.below(files.len());
                if dice.below(3) == 0 || !self.change_json(&mut files[index].bytes, dice) {
                    self.change_bytes(&mut files[index].bytes, dice);
                }
            }
        };
        if self.is_seed(round) {
            return (link, pack(files));
        }
        damage(&mut files, 3);
        let mut packed = pack(files.clone());
        if packed != files {
            damage(&mut packed, 1);
        }
        (link, packed)
    }

    fn change_bytes(&self, bytes: &mut Vec<u8>, dice: &mut Dice) {
        // Headers and directories lie at the ends.
        let (near, anywhere) = (dice.size(bytes.len()), dice.below(bytes.len() + 1));
        let at = *dice.pick(&[near, bytes.len() - near, anywhere, anywhere]);
        let span = at..at + dice.size(bytes.len() - at);
        let (word, line) = (around(bytes, at, is_in_word), around(bytes, at, |byte| *byte != b'\n'));
        let (range, new): (Range<usize>, Vec<u8>) = match dice.below(15) {
            0 => (at..bytes.len(), Vec::new()),
            1 => (span, Vec::new()),
            2 => (at..bytes.len().min(at + 1), vec![dice.below(256) as u8]),
            3 => {
                let field = dice.pick(&[0, 1, 0x7FFF_FFFF, 0x0FFF_FFFF, 0xFFFF_FFFF, u64::MAX]).to_le_bytes();
                let size = (*dice.pick(&[2, 4, 8])).min(bytes.len() - at);
                (at..at + size, field[..size].into())
            }
            4 => {
                let files = &dice.pick(&self.seeds).files;
                let other = &dice.pick(files).bytes;
                let rest = &other[dice.below(other.len())..];
                (at..at, rest[..dice.size(rest.len())].into())
            }
            5 => (at..at, bytes[span.clone()].repeat(dice.repeats(span.len()))),
            6 => {
                // Copies that differ make new rows, columns and keys, where equal ones would be duplicates.
                let whole = if dice.below(2) == 0 { line } else { word.clone() };
                let whole = whole.start..bytes.len().min(whole.end + 1);
                let (before, after) = bytes[whole.clone()].split_at(word.end - whole.start);
                let copy = |index: usize| [before, index.to_string().as_bytes(), after].concat();
                (whole.start..whole.start, (0..dice.repeats(whole.len() + 4)).flat_map(copy).collect())
            }
            7 => {
                let (open, close) = dice.pick(&NESTS);
                let depth = dice.repeats(open.len() + close.len());
                (
                    word.clone(),
                    [open.repeat(depth).as_bytes(), &bytes[word], close.repeat(depth).as_bytes()].concat(),
                )
            }
            8 => (at..at, dice.pick(&ODD).as_bytes().into()),
            9 => (word, dice.pick(&ODD).as_bytes().into()),
            10 => (word, dice.pick(&self.words).clone()),
            // A length of about 2^27 or 2^28, as Parquet and snappy write one.
            11 => (at..bytes.len().min(at + 1), vec![0xFE, 0xFF, 0xFF, 0x7F]),
            _ => {
                let digit = bytes[at..].iter().position(u8::is_ascii_digit).map_or(at, |gap| at + gap);
                (around(bytes, digit, |byte| b"0123456789.-".contains(byte)), dice.number().into())
            }
        };
        bytes.splice(range, new);
    }

    /// Changes one of the records that the bytes start with. False if there is none.
    fn change_json(&self, bytes: &mut Vec<u8>, dice: &mut Dice) -> bool {
        let (mut records, mut ends) =
            (serde_json::Deserializer::from_slice(bytes).into_iter::<Value>(), vec![0]);
        while records
            .next()
            .is_some_and(|record| record.is_ok_and(|record| record.is_object() || record.is_array()))
        {
            ends.push(records.byte_offset());
        }
        let index = dice.below(ends.len() - 1);
        let Some(&[start, end]) = ends.get(index..index + 2) else { return false };
        let mut record: Value = serde_json::from_slice(&bytes[start..end]).unwrap();
        self.change_value(&mut record, dice);
        bytes.splice(start..end, format!("{}{record}", if start > 0 { "\n" } else { "" }).into_bytes());
        true
    }

    fn change_value(&self, value: &mut Value, dice: &mut Dice) {
        let word = String::from_utf8_lossy(dice.pick(&self.words)).into_owned();
        let bytes = value.to_string().len() + 8;
        match (value, dice.below(12)) {
            (Value::Array(items), choice) if !items.is_empty() && choice > 0 => {
                let index = dice.below(items.len());
                match choice {
                    1 => _ = items.remove(index),
                    2 => items.extend(vec![items[index].clone(); dice.repeats(bytes / items.len())]),
                    _ => self.change_value(&mut items[index], dice),
                }
            }
            (Value::Object(map), choice) if !map.is_empty() && choice > 0 => {
                let (key, inner) = map.iter().nth(dice.below(map.len())).unwrap();
                let (key, inner) = (key.clone(), inner.clone());
                match choice {
                    1 => _ = map.remove(&key),
                    2 => _ = map.insert(word, inner),
                    3 => {
                        let count = dice.repeats(inner.to_string().len() + key.len() + 8);
                        map.extend((0..count).map(|index| (format!("{key}{index}"), inner.clone())));
                    }
                    _ => self.change_value(&mut map[&key], dice),
                }
            }
            (value, _) => {
                let number = dice.number();
                *value = match dice.below(8) {
                    0 => dice
                        .pick(&[json!(null), json!(true), json!([]), json!({}), json!([[]]), json!([{}])])
                        .clone(),
                    1 => json!([value.take()]),
                    2 => json!(word),
                    3 => json!(dice.pick(&ODD).repeat(1 + dice.size(400))),
                    4 => json!(number),
                    _ => serde_json::from_str(number).unwrap_or(json!(number)),
                }
            }
        }
    }
}
