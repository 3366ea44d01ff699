//! `LIKE` and its kin: tests of text against a pattern.

use std::collections::hash_map::Entry;

use dunnart_kernels as kernels;
use dunnart_vector::DataType::{Boolean, Text};
use dunnart_vector::{Mask, Result, Strings, Vector};
use foldhash::HashMap;
use memchr::memmem::Finder;

use super::Function;
use super::search::Search;
use super::signature::{Signature, Signature::Overloads};
use super::text::lowercase;
use crate::Expr;
use crate::call::{Call, constant};
use crate::texts::{character_length, starts_character};

const PATTERN: Signature = Overloads(&[(&[Text, Text], Boolean), (&[Text, Text, Text], Boolean)]);
const TWO_TEXTS: Signature = Overloads(&[(&[Text, Text], Boolean)]);

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("like", PATTERN, |call| like(call, call.args)).aliases(&["like_escape", "~~"]).fails_if(has_escape),
    Function::new("ilike", PATTERN, ilike).aliases(&["ilike_escape", "~~*"]).fails_if(has_escape),
    Function::new("contains", TWO_TEXTS, contains),
    Function::new("starts_with", TWO_TEXTS, |call| Ok(has_affix::<false>(call))).aliases(&[
        "prefix",
        "^@",
        "startswith",
    ]),
    Function::new("ends_with", TWO_TEXTS, |call| Ok(has_affix::<true>(call))).aliases(&["suffix", "endswith"]),
];

fn has_escape(expr: &Expr) -> bool {
    expr.args.len() > 2
}

fn has_affix<const AT_END: bool>(call: &Call) -> Vector {
    let texts = call.strings(0);
    if constant(&call.args[1]).is_some() {
        return with_affix::<AT_END>(&texts, call.args[1].entries().strings().get(0)).into();
    }
    let affixes = call.strings(1);
    Mask::from_fn(call.rows, |row| is_affix::<AT_END>(affixes.get(row), texts.get(row))).into()
}

#[inline]
fn is_affix<const AT_END: bool>(affix: &[u8], text: &[u8]) -> bool {
    if AT_END { text.ends_with(affix) } else { text.starts_with(affix) }
}

/// The texts that start or end so. One comparison of wide words settles a short affix, with no branch to mispredict.
fn with_affix<const AT_END: bool>(texts: &Strings, affix: &[u8]) -> Mask {
    const WIDTH: usize = size_of::<u128>();
    if affix.is_empty() {
        return Mask::filled(true, texts.len());
    }
    let word = |bytes: &[u8]| match bytes.first_chunk() {
        Some(whole) => u128::from_le_bytes(*whole),
        None => bytes.iter().rfold(0, |word, &byte| word << 8 | u128::from(byte)),
    };
    let (wanted, relevant) = (word(affix), word(&[u8::MAX; WIDTH][..affix.len().min(WIDTH)]));
    let (bytes, starts, ends) = (texts.bytes.as_slice(), texts.spans.starts(), texts.spans.ends());
    let likely = Mask::from_fn(texts.len(), |row| {
        let (start, end) = (starts[row] as usize, ends[row] as usize);
        let at = if AT_END { end.saturating_sub(affix.len()) } else { start };
        (word(&bytes[at..]) & relevant == wanted) & (end - start >= affix.len())
    });
    if affix.len() <= WIDTH {
        return likely;
    }
    likely.refined(&likely.ones().map(|row| is_affix::<AT_END>(affix, texts.get(row))).collect())
}

fn contains(call: &Call) -> Result<Vector> {
    let (texts, needles) = (call.strings(0), call.strings(1));
    let search = Search::new(call, &texts, &needles);
    Ok(Mask::from_fn(call.rows, |row| search.find(row, texts.spans.get(row)).is_some()).into())
}

fn ilike(call: &Call) -> Result<Vector> {
    let lower = |arg: &Vector| match constant(arg) {
        Some(_) => Ok(lowercase(&arg.entries().strings())?.repeat(0, call.rows)),
        None => lowercase(&arg.strings()),
    };
    like(call, &call.args.iter().map(lower).collect::<Result<Vec<_>>>()?)
}

fn like(call: &Call, args: &[Vector]) -> Result<Vector> {
    let texts = args[0].strings();
    let (patterns, escapes) = (args[1].strings(), args.get(2).map(Vector::strings));
    let escape = |row: usize| escapes.as_ref().map_or(&[][..], |escapes| escapes.get(row));
    let parse =
        |row: usize| Pattern::parse(patterns.get(row), escape(row)).map_err(|problem| call.invalid(row, problem));
    if args[1..].iter().all(|arg| constant(arg).is_some()) {
        return Ok(parse(0)?.test(&texts).into());
    }
    // Patterns that vary often repeat, as in a join, and cost far more to parse than to match.
    const MOST_KEPT: usize = 1024;
    let mut kept: HashMap<_, Box<Pattern>> = HashMap::default();
    let matches = |row: usize| {
        if kept.len() > MOST_KEPT {
            kept.clear();
        }
        let pattern = match kept.entry((patterns.get(row), escape(row))) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(parse(row)?.into()),
        };
        Ok(pattern.matches(texts.get(row)))
    };
    Ok((0..call.rows).map(matches).collect::<Result<Mask>>()?.into())
}

/// What stands between two `%`: bytes, and `None` for each `_`.
#[derive(Default)]
struct Segment {
    tokens: Vec<Option<u8>>,
}

impl Segment {
    /// The text that follows the segment, if the text starts with it.
    #[inline]
    fn strip_prefix<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        self.tokens.iter().try_fold(text, |text, token| match *token {
            Some(byte) => text.split_first().filter(|(first, _)| **first == byte).map(|(_, rest)| rest),
            None => text.get(character_length(*text.first()?)..),
        })
    }

    #[inline]
    fn strip_suffix<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        self.tokens.iter().rev().try_fold(text, |text, token| match *token {
            Some(byte) => text.split_last().filter(|(last, _)| **last == byte).map(|(_, rest)| rest),
            None => Some(&text[..text.iter().rposition(|&byte| starts_character(byte))?]),
        })
    }
}

/// A segment with a `%` on either side, split around its longest run of plain bytes, which is what is searched for.
struct Floating {
    before: Segment,
    anchor: Finder<'static>,
    after: Segment,
}

impl Floating {
    fn new(Segment { tokens }: Segment) -> Self {
        let runs = || tokens.split(Option::is_none);
        let longest = runs().map(|run| run.len()).max().unwrap_or(0);
        let start: usize = runs().take_while(|run| run.len() < longest).map(|run| run.len() + 1).sum();
        let anchor: Vec<u8> = tokens[start..start + longest].iter().flatten().copied().collect();
        Self {
            before: Segment { tokens: tokens[..start].to_vec() },
            anchor: Finder::new(&anchor).into_owned(),
            after: Segment { tokens: tokens[start + longest..].to_vec() },
        }
    }

    fn is_plain(&self) -> bool {
        self.before.tokens.is_empty() && self.after.tokens.is_empty()
    }

    /// The text that follows its earliest match.
    #[inline]
    fn strip_through<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        let (length, mut from) = (self.anchor.needle().len(), 0);
        loop {
            let at = from + self.anchor.find(&text[from..])?;
            let rest =
                self.before.strip_suffix(&text[..at]).and_then(|_| self.after.strip_prefix(&text[at + length..]));
            if rest.is_some() || length == 0 {
                return rest;
            }
            from = at + 1;
        }
    }
}

struct Pattern {
    first: Segment,
    middle: Vec<Floating>,
    /// `None` if there is no `%`.
    last: Option<Segment>,
    /// What `first` starts with, up to any `_`.
    prefix: Vec<u8>,
}

impl Pattern {
    fn parse(mut pattern: &[u8], escape: &[u8]) -> Result<Self, &'static str> {
        if escape.first().is_some_and(|&first| character_length(first) != escape.len()) {
            return Err("an escape that is not one character");
        }
        let (mut segments, mut segment) = (Vec::new(), Segment::default());
        while !pattern.is_empty() {
            let escaped = pattern.strip_prefix(escape).filter(|_| !escape.is_empty());
            let (&byte, rest) =
                escaped.unwrap_or(pattern).split_first().ok_or("a pattern that ends with its escape")?;
            match byte {
                b'%' if escaped.is_none() => segments.push(std::mem::take(&mut segment)),
                b'_' if escaped.is_none() => segment.tokens.push(None),
                _ => segment.tokens.push(Some(byte)),
            }
            pattern = rest;
        }
        segments.push(segment);
        Ok(Self::new(segments))
    }

    fn new(mut segments: Vec<Segment>) -> Self {
        let (first, last) = (segments.remove(0), segments.pop());
        let middle = segments.into_iter().filter(|it| !it.tokens.is_empty()).map(Floating::new).collect();
        Self { prefix: first.tokens.iter().map_while(|token| *token).collect(), first, middle, last }
    }

    /// The earliest match of each segment leaves the most for the next, so nothing is ever tried twice.
    #[inline]
    fn matches(&self, text: &[u8]) -> bool {
        let rest = match self.prefix.len() {
            length @ 1.. if length == self.first.tokens.len() => text.strip_prefix(&self.prefix[..]),
            _ => self.first.strip_prefix(text),
        };
        let Some(text) = rest else { return false };
        let Some(last) = &self.last else { return text.is_empty() };
        let Some(text) = last.strip_suffix(text) else { return false };
        self.middle.iter().try_fold(text, |text, segment| segment.strip_through(text)).is_some()
    }

    fn test(&self, texts: &Strings) -> Mask {
        let (bytes, starts, ends) = (texts.bytes.as_slice(), texts.spans.starts(), texts.spans.ends());
        let confirmed =
            |candidates: Mask| candidates.refined(&candidates.ones().map(|row| self.matches(texts.get(row))).collect());
        if let Some(needles) = self.needles().filter(|_| is_worth_one_search(texts)) {
            let found = Mask::from_words(kernels::test_containing(bytes, starts, ends, &needles), texts.len());
            return if self.middle.iter().all(Floating::is_plain) { found } else { confirmed(found) };
        }
        let candidates = with_affix::<false>(texts, &self.prefix);
        let is_open = self.middle.is_empty() && self.last.as_ref().is_some_and(|last| last.tokens.is_empty());
        if is_open && self.prefix.len() == self.first.tokens.len() { candidates } else { confirmed(candidates) }
    }

    /// The anchors of a pattern like `%one%two%`, if they are few, and neither so short as to be everywhere nor long.
    fn needles(&self) -> Option<Vec<&[u8]>> {
        let floats = self.first.tokens.is_empty() && self.last.as_ref()?.tokens.is_empty();
        let needles = self.middle.iter().map(|segment| Some(segment.anchor.needle()));
        let needles = needles.map(|needle| needle.filter(|needle| (2..=32).contains(&needle.len())));
        (floats && (1..=4).contains(&self.middle.len())).then(|| needles.collect())?
    }
}

/// Whether the strings lie in order, and so near each other that reading the gaps too costs less than a search apiece.
fn is_worth_one_search(texts: &Strings) -> bool {
    const BYTES_PER_SEARCH: usize = 128;
    let (starts, ends) = (texts.spans.starts(), texts.spans.ends());
    let (Some(&first), Some((&last, earlier))) = (starts.first(), ends.split_last()) else { return false };
    texts.spans.as_one_range().is_some()
        || (kernels::test_pairs(earlier, &starts[1..], |end, start| end > start).iter().all(|&word| word == 0)
            && (last - first) as usize <= texts.spans.total() + BYTES_PER_SEARCH * texts.len())
}
