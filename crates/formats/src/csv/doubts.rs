//! What is read as it stands, but may be meant otherwise. No row is changed on a suspicion; the run warns instead.

use dunnart_vector::Vector;

use crate::text::{DateOrder, Guess, Spelling, excerpt};

/// Text with more kinds of stray value than this is simply text.
const MOST_STRAYS: usize = 2;
/// So many values are enough to show what a column holds.
const ENOUGH: usize = 16;
const TOTALS: [&str; 8] = ["total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "totale"];

/// A row of `cells`, and what is to be said of it.
pub type Doubt = (usize, String);

/// Why a column may not be meant as text, though `cells` have just made it that. `before` is the guess until then.
pub fn of_text(name: &str, before: Guess, cells: &Vector, spelling: &Spelling) -> Option<Doubt> {
    let strings = cells.strings();
    let texts = (0..cells.len()).filter(|&row| cells.is_valid(row)).map(|row| (row, strings.get(row).trim_ascii()));
    let values = texts.filter(|(_, text)| !text.is_empty());
    let (row, first) = values.clone().next()?;
    if values.clone().take(ENOUGH).all(|(_, text)| has_short_year(text, spelling)) {
        let what = format!("column {name:?} is read as text, as {} has a year of two digits", excerpt(first));
        return Some((row, format!("{what}: set `dateOrder` to read it as a date")));
    }
    let (row, text) = stray(before, values, spelling)?;
    Some((row, of_stray(name, text)?))
}

/// Nothing, if the value is digits that are kept as text on purpose.
fn of_stray(name: &str, text: &[u8]) -> Option<String> {
    let is_identifier = text.strip_prefix(b"+").unwrap_or(text).iter().all(u8::is_ascii_digit);
    (!is_identifier).then(|| {
        format!(
            "column {name:?} is read as text because of {}: list that in `nullValues`, or set the column's type in \
             `types`, with `ignoreErrors` to leave such rows out",
            excerpt(text)
        )
    })
}

/// The first of the few values that alone keep the others from being numbers or dates.
fn stray<'a>(
    mut guess: Guess,
    values: impl Iterator<Item = (usize, &'a [u8])>,
    spelling: &Spelling,
) -> Option<(usize, &'a [u8])> {
    let (mut fitting, mut strays) = (if guess == Guess::OPEN { 0 } else { ENOUGH }, Vec::new());
    for (seen, (row, text)) in values.enumerate() {
        match guess.unless_ended(text, spelling) {
            Some(narrower) => (guess, fitting) = (narrower, fitting + 1),
            None if strays.iter().all(|&(_, own)| own != text) => strays.push((row, text)),
            None => {}
        }
        if strays.len() > MOST_STRAYS || fitting == 0 && seen >= ENOUGH {
            return None;
        }
        if fitting >= ENOUGH && !strays.is_empty() {
            break;
        }
    }
    // Yes and no beside a third answer are words like it.
    strays.first().copied().filter(|_| fitting > 1 && guess.unless_ended(b"yes", spelling).is_none())
}

fn has_short_year(text: &[u8], spelling: &Spelling) -> bool {
    // With points and no padding, it is more likely a version.
    let may_be = text[0].is_ascii_digit() && text.len() >= if text.contains(&b'.') { 8 } else { 6 };
    let is_date = |order| Guess::OPEN.unless_ended(text, &Spelling { date_order: Some(order), ..spelling.clone() });
    may_be
        && Guess::OPEN.unless_ended(text, spelling).is_none()
        && [DateOrder::DayFirst, DateOrder::MonthFirst].into_iter().any(|order| is_date(order).is_some())
}

/// A column that had no value in the sample is text, which may not be what `cells` hold.
pub fn of_unseen(name: &str, cells: &Vector, spelling: &Spelling) -> Option<Doubt> {
    let is_typed = ![Guess::OPEN, Guess::TEXT].contains(&Guess::OPEN.observe(cells, spelling));
    let row = (0..cells.len()).find(|&row| is_typed && cells.is_valid(row))?;
    let what = format!("column {name:?} is read as text, as it was empty until {}", excerpt(cells.strings().get(row)));
    Some((row, format!("{what}: set its type in `types`, or raise `sampleSize`")))
}

/// Whether the row at `last` starts with a word for a total, which no row before it has.
pub fn of_total(bytes: &[u8], last: usize, separator: u8) -> Option<String> {
    let is_border = |byte: &u8| *byte == separator || b"\":\r\n".contains(byte);
    let label = bytes[last..].split(is_border).map(<[u8]>::trim_ascii).find(|text| !text.is_empty())?;
    let is_total = TOTALS.iter().any(|total| total.as_bytes().eq_ignore_ascii_case(label));
    (is_total && memchr::memmem::find(&bytes[..last], label).is_none()).then(|| {
        format!("the row that starts with {} is read as data: if it adds up the others, filter it out", excerpt(label))
    })
}

pub fn of_empty_row(is_dropped: bool) -> String {
    let (fate, other) = if is_dropped { ("left out", "false") } else { ("read as rows of nulls", "true") };
    format!("lines of nothing but separators are {fate}: if that is wrong, set `skipEmptyRows` to {other}")
}
