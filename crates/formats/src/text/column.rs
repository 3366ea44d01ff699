//! A column of text that is read as a type, and what happens to a value that does not fit.

use std::sync::Arc;

use dunnart_vector::{Code, DataType, Error, Vector};

use super::guess::{Choice, Guess, Spelling};
use super::journal::Journal;
use super::origin::Origin;

pub struct TypedColumn {
    pub name: Arc<str>,
    pub guess: Guess,
    pub choice: Choice,
    /// Why it may not be meant as the text that it is read as.
    pub suspicion: Option<String>,
}

/// A value that cannot be read.
pub struct Misfit {
    pub row: usize,
    pub reason: String,
    /// Whether the column is text from the next attempt on.
    pub makes_text: bool,
    hint: &'static str,
}

impl Misfit {
    pub fn error(&self, origin: &Origin, line: u64) -> Error {
        origin.error(Code::Conversion, line, &self.reason).with_hint(self.hint)
    }
}

/// A value as errors show it.
pub fn excerpt(text: &[u8]) -> String {
    const MOST_BYTES: usize = 60;
    let shown = String::from_utf8_lossy(&text[..text.len().min(MOST_BYTES)]);
    format!("{shown:?}{}", if text.len() > MOST_BYTES { "..." } else { "" })
}

impl TypedColumn {
    pub fn ty(&self) -> &DataType {
        &self.choice.reading.ty
    }

    fn declared(&self) -> Option<&DataType> {
        (!self.choice.reading.is_inferred).then(|| self.ty())
    }

    /// Whether a value fits the declared type, as it is spelt so far or as the value may show it to be.
    pub fn admits(&self, text: &[u8], spelling: &Spelling) -> bool {
        let respelt = |guess| Guess::choose(&[(guess, self.declared().cloned())], spelling).remove(0).reading;
        self.choice.reading.value(text).is_some()
            || self
                .guess
                .unless_ended(text, spelling)
                .is_some_and(|guess| guess != self.guess && respelt(guess).value(text).is_some())
    }

    pub fn cannot_read(&self, text: &[u8]) -> String {
        format!("cannot read {} in column {:?} as {}", excerpt(text), self.name, self.ty())
    }

    /// If a value does not fit, `journal` learns what would let another attempt get past it.
    pub fn parse(&self, cells: &Vector, spelling: &Spelling, journal: &Journal) -> Result<Vector, Misfit> {
        let Choice { reading, rival } = &self.choice;
        let (name, ty) = (&self.name, self.ty());
        let learn = || {
            let guess = self.guess.observe_as(self.declared(), cells, spelling);
            if guess != self.guess {
                journal.learn(name, guess);
            }
            reading.is_inferred && guess == Guess::TEXT
        };
        if let Some(rival) = rival {
            let strings = cells.strings();
            let text = |row: usize| strings.get(row).trim_ascii();
            let is_whole =
                |text: &[u8]| text.iter().all(|byte| byte.is_ascii_digit() || *byte == b'-') && ty.is_numeric();
            let differ = |text: &[u8]| reading.value(text).zip(rival.value(text)).is_some_and(|(a, b)| a != b);
            if let Some(row) =
                (0..cells.len()).find(|&row| cells.is_valid(row) && !is_whole(text(row)) && differ(text(row)))
            {
                journal.want_all();
                let (what, hint) = match reading.order {
                    Some(_) => ("day-first or month-first", "set `dateOrder` to 'dmy' or 'mdy' (in SQL, date_order)"),
                    None => (
                        "a fraction or a number with its thousands set off",
                        "set `decimalSeparator` to '.' or ',' (in SQL, decimal_separator)",
                    ),
                };
                return Err(Misfit {
                    row,
                    reason: format!("{} in column {name:?} could be {what}", excerpt(text(row))),
                    makes_text: false,
                    hint,
                });
            }
        }
        reading.parse(cells).map_err(|row| {
            let makes_text = learn();
            let reason = self.cannot_read(cells.strings().get(row));
            let hint = if reading.is_inferred {
                "the type was inferred from the first rows, and the query could not start again: set it in `types`, \
                 or raise `sampleSize`"
            } else {
                "declare another type, list the value in `nullValues`, or drop such rows with `ignoreErrors`"
            };
            Misfit { row, reason, makes_text, hint }
        })
    }
}
