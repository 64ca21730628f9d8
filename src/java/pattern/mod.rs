//! Java's date patterns, such as `yyyy-MM-dd HH:mm`, with English names and weeks that start on Sunday.

mod format;
mod layout;
mod parse;

use self::layout::Layout;
use crate::error::{Result, failed, unsupported};

/// Flink's functions are split between Java's two classes of pattern.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// `DateTimeFormatter`, which parses strictly.
    Modern,
    /// `SimpleDateFormat`, which carries over what is out of range and ignores text at the end.
    Legacy,
}

#[derive(Debug)]
pub(crate) struct DatePattern {
    dialect: Dialect,
    items: Vec<Item>,
    layout: Option<Layout>,
}

#[derive(Debug)]
enum Item {
    Text(String),
    /// A letter, and how often it stands in a row.
    Field(u8, usize),
    /// `p`: the width to which spaces bring the next field.
    Pad(usize),
    /// `[` and `]`, around what parsing may skip.
    Open,
    Close,
}

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

impl DatePattern {
    pub(crate) fn compile(pattern: &str, dialect: Dialect) -> Result<Self> {
        let illegal = |reason: &str| failed!("Illegal date pattern '{pattern}': {reason}.");
        let (mut items, mut quoted, mut open) = (Vec::new(), false, 0_usize);
        let mut characters = pattern.chars().peekable();
        while let Some(character) = characters.next() {
            let special = !quoted && dialect == Dialect::Modern;
            match character {
                '\'' if characters.next_if_eq(&'\'').is_none() => quoted = !quoted,
                _ if !quoted && character.is_ascii_alphabetic() => {
                    let count = 1 + std::iter::from_fn(|| characters.next_if_eq(&character)).count();
                    match longest(character as u8, dialect) {
                        0 if special && character == 'p' => {
                            characters
                                .peek()
                                .filter(|next| next.is_ascii_alphabetic())
                                .ok_or_else(|| illegal("'p' pads no field"))?;
                            items.push(Item::Pad(count));
                        }
                        0 if special && "Bg".contains(character) => {
                            return Err(unsupported!("The date pattern letter '{character}'"));
                        }
                        0 => return Err(illegal(&format!("unknown letter '{character}'"))),
                        most if count > most => return Err(illegal(&format!("too many letters '{character}'"))),
                        _ => items.push(Item::Field(character as u8, count)),
                    }
                }
                '[' if special => {
                    open += 1;
                    items.push(Item::Open);
                }
                ']' if special => {
                    open = open.checked_sub(1).ok_or_else(|| illegal("']' without '['"))?;
                    items.push(Item::Close);
                }
                '{' | '}' | '#' if special => return Err(illegal(&format!("'{character}' is reserved"))),
                _ => match items.last_mut() {
                    Some(Item::Text(text)) => text.push(character),
                    _ => items.push(Item::Text(character.into())),
                },
            }
        }
        items.extend((0..open).map(|_| Item::Close));
        if quoted {
            Err(illegal("a quote is not closed"))
        } else {
            Ok(Self { dialect, layout: Layout::new(&items), items })
        }
    }

    fn fields(&self) -> impl Iterator<Item = (u8, usize)> {
        self.items
            .iter()
            .filter_map(|item| if let Item::Field(letter, count) = item { Some((*letter, *count)) } else { None })
    }

    /// A number of seconds such that times in the same multiple of it print alike, if there is one.
    pub(crate) fn resolution(&self) -> Option<i64> {
        self.fields().try_fold(super::calendar::SECONDS_PER_DAY, |finest, (letter, _)| match letter {
            b'a' | b'h' | b'H' | b'k' | b'K' => Some(finest.min(3600)),
            b'm' => Some(finest.min(60)),
            b's' => Some(1),
            b'S' | b'A' | b'n' | b'N' | b'z' | b'Z' | b'X' => None,
            _ => Some(finest),
        })
    }
}

/// How often a letter may stand in a row.
fn longest(letter: u8, dialect: Dialect) -> usize {
    match (dialect, letter) {
        (Dialect::Legacy, b'X') => 3,
        (Dialect::Legacy, _) if b"GyYMLwWDdFEuaHkKhmsSzZ".contains(&letter) => usize::MAX,
        (Dialect::Legacy, _) => 0,
        (_, b'y' | b'u' | b'Y' | b'A' | b'n' | b'N') => 19,
        (_, b'S') => 9,
        (_, b'G' | b'M' | b'L' | b'Q' | b'q' | b'E' | b'e' | b'c' | b'X' | b'x' | b'Z') => 5,
        (_, b'z' | b'O') => 4,
        (_, b'D') => 3,
        (_, b'd' | b'H' | b'h' | b'k' | b'K' | b'm' | b's' | b'w' | b'V') => 2,
        (_, b'a' | b'F' | b'W') => 1,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::java::Zone;
    use crate::java::calendar::Moment;

    #[test]
    fn any_pattern_prints_text_and_survives_any_input() {
        let pieces: Vec<_> = "y yy yyyy u Y M MM MMM MMMMM d dd D E EEEE e Q QQQQ w W F G a h H HH k K m ss S SSS n N A X XXX Z z VV pp ' '' [ ] - : é 0"
            .split(' ')
            .collect();
        let inputs = ["", "2024-02-29 10:11:12", "99999999999999999999999", "-1", "é", "Feb", "+25:99", "0-0-0"];
        let (mut random, zone) = (StdRng::seed_from_u64(3), Zone::parse("Europe/Berlin").unwrap());
        for round in 0..20_000 {
            let source: String = (0..random.random_range(0..6)).map(|_| *pieces.choose(&mut random).unwrap()).collect();
            let dialect = [Dialect::Modern, Dialect::Legacy][round % 2];
            let Ok(pattern) = DatePattern::compile(&source, dialect) else { continue };
            let (mut printed, seconds) = (Vec::new(), random.random::<i64>() >> random.random_range(0..40));
            if pattern.format(&mut printed, Moment::from_seconds(seconds), Some((&zone, seconds))).is_ok() {
                pattern.parse(str::from_utf8(&printed).unwrap());
            }
            pattern.parse(inputs.choose(&mut random).unwrap());
        }
    }

    #[test]
    fn a_fixed_layout_agrees_with_the_general_code() {
        let mut random = StdRng::seed_from_u64(8);
        for dialect in [Dialect::Modern, Dialect::Legacy] {
            for source in ["yyyy-MM-dd HH:mm:ss", "yyyyMMddHHmmssSSS", "dd.MM", "yyyy/dd", "HH'é'mm"] {
                let fixed = DatePattern::compile(source, dialect).unwrap();
                let general = DatePattern { layout: None, ..DatePattern::compile(source, dialect).unwrap() };
                assert!(fixed.layout.is_some());
                for _ in 0..2000 {
                    let moment = Moment::from_count(random.random::<i64>() >> 14, 1000);
                    let (mut text, mut expected) = (Vec::new(), Vec::new());
                    fixed.format(&mut text, moment, None).and(general.format(&mut expected, moment, None)).unwrap();
                    assert_eq!(text, expected);
                    let changed = random.random_range(0..=text.len());
                    text.splice(changed..text.len().min(changed + 1), [*b"0239 -".choose(&mut random).unwrap()]);
                    let text = String::from_utf8_lossy(&text);
                    assert_eq!(fixed.parse(&text), general.parse(&text), "{source} on {text}");
                }
            }
        }
    }

    #[test]
    fn what_is_printed_reads_back() {
        let mut random = StdRng::seed_from_u64(4);
        for dialect in [Dialect::Modern, Dialect::Legacy] {
            for source in ["yyyyMMddHHmmssSSS", "EEE, d MMMM yyyy h:mm:ss.SSS a", "yyyy'T'DDD kk m s SSS"] {
                let pattern = DatePattern::compile(source, dialect).unwrap();
                for _ in 0..500 {
                    let moment =
                        Moment::from_count(random.random_range(-60_000_000_000_000..250_000_000_000_000), 1000);
                    let mut printed = Vec::new();
                    pattern.format(&mut printed, moment, None).unwrap();
                    assert_eq!(pattern.parse(str::from_utf8(&printed).unwrap()), Some((moment, None)), "{source}");
                }
            }
        }
    }
}
