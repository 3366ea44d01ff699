//! Compiled patterns. Each thread keeps those that it has used lately, as compiling costs more than matching a batch.

use std::cell::Cell;
use std::ops::Range;

use dunnart_vector::{Code, Error, Result, Strings, Vector};
use foldhash::HashMap;
use regex_automata::Input;
use regex_automata::meta::{Cache, Config, Regex};
use regex_automata::util::primitives::NonMaxUsize;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, Look};

use super::shortcut::{GaveUp, Shortcut, UNSET};
use super::syntax::respelt;
use crate::call::{Call, constant};
use crate::texts::{is_ascii, text};

const MAX_PATTERN_BYTES: usize = 1 << 16;
const MAX_AUTOMATON_BYTES: usize = 8 << 20;

pub(super) struct Matcher {
    regex: Regex,
    cache: Cache,
    shortcut: Option<Shortcut>,
    /// Rises when the shortcut answers, and falls when it gives up. Below zero it is dropped.
    credit: i32,
    /// Whether the texts of this batch are known to be ASCII.
    sees_ascii: bool,
    slots: Vec<usize>,
    regex_slots: Vec<Option<NonMaxUsize>>,
    /// The option `g`.
    pub replaces_all: bool,
    /// The option `k`.
    pub keeps_unmatched: bool,
}

impl Matcher {
    const FULL_CREDIT: i32 = 256;

    /// With `whole`, a match must cover the text.
    pub fn new(pattern: &str, options: &str, whole: bool) -> Result<Self> {
        let invalid = || Error::new(Code::InvalidArgument, format!("{pattern:?} is not a valid regular expression"));
        let too_large = || {
            Error::new(Code::LimitExceeded, "a regular expression is too large")
                .with_hint("it may be 64 KiB long, count up to 1000 repeats, and compile to 8 MiB")
        };
        if let Some(unknown) = options.chars().find(|&option| !"cilmnpsgk ".contains(option)) {
            let error = Error::new(Code::InvalidArgument, format!("regular expressions have no option {unknown:?}"));
            return Err(error.with_hint("the options are c, i, l, m, n, p, s, g and k"));
        }
        let source = match pattern.len() {
            ..=MAX_PATTERN_BYTES if options.contains('l') => regex_syntax::escape(pattern),
            ..=MAX_PATTERN_BYTES => respelt(pattern).ok_or_else(too_large)?,
            _ => return Err(too_large()),
        };
        // Of options that contradict each other, the last holds.
        let is_chosen = |option: char, others: &[char]| options.rfind(option) > options.rfind(others);
        let mut parser = ParserBuilder::new();
        parser.case_insensitive(is_chosen('i', &['c'])).dot_matches_new_line(is_chosen('s', &['m', 'n', 'p']));
        let parsed = parser.nest_limit(100).build().parse(&source).map_err(|cause| invalid().with_cause(cause))?;
        let parsed =
            if whole { Hir::concat(vec![Hir::look(Look::Start), parsed, Hir::look(Look::End)]) } else { parsed };
        let config = Config::new().nfa_size_limit(Some(MAX_AUTOMATON_BYTES));
        let regex = Regex::builder().configure(config).build_from_hir(&parsed).map_err(|_| too_large())?;
        let slots = 2 * regex.captures_len();
        Ok(Self {
            cache: regex.create_cache(),
            regex,
            shortcut: Shortcut::new(&parsed),
            credit: Self::FULL_CREDIT,
            sees_ascii: false,
            slots: vec![UNSET; slots],
            regex_slots: vec![None; slots],
            replaces_all: options.contains('g'),
            keeps_unmatched: options.contains('k'),
        })
    }

    /// Not counting the whole match.
    pub fn group_count(&self) -> usize {
        self.slots.len() / 2 - 1
    }

    /// Whether the shortcut may be tried on a text. It is asked once for each text, not for each match.
    #[inline]
    pub fn is_plain(&self, text: &[u8]) -> bool {
        self.shortcut.is_some() && (self.sees_ascii || text.is_ascii())
    }

    #[inline]
    fn by_shortcut(&mut self, text: &[u8], from: usize) -> Option<bool> {
        match self.shortcut.as_mut()?.find(text, from, &mut self.slots) {
            Ok(found) => {
                self.credit = Self::FULL_CREDIT.min(self.credit + 1);
                return Some(found);
            }
            Err(GaveUp) => self.credit -= 8,
        }
        self.shortcut.take_if(|_| self.credit < 0);
        None
    }

    pub fn is_match(&mut self, text: &[u8]) -> bool {
        let is_direct = self.shortcut.as_ref().is_some_and(Shortcut::is_direct) && self.is_plain(text);
        is_direct
            .then(|| self.by_shortcut(text, 0))
            .flatten()
            .unwrap_or_else(|| self.regex.search_half_with(&mut self.cache, &Input::new(text).earliest(true)).is_some())
    }

    /// The first match at `from` or later. Afterwards [`Self::group`] knows the groups up to `last_group`.
    #[inline]
    pub fn find(&mut self, text: &[u8], is_plain: bool, from: usize, last_group: usize) -> Option<Range<usize>> {
        let found = is_plain.then(|| self.by_shortcut(text, from)).flatten().unwrap_or_else(|| {
            let wanted = &mut self.regex_slots[..self.slots.len().min(2 * last_group + 2)];
            let found = self.regex.search_slots_with(&mut self.cache, &Input::new(text).range(from..), wanted);
            self.slots.iter_mut().zip(wanted).for_each(|(slot, at)| *slot = at.map_or(UNSET, |at| at.get()));
            found.is_some()
        });
        found.then(|| self.slots[0]..self.slots[1])
    }

    /// Of the latest match.
    #[inline]
    pub fn group(&self, index: usize) -> Option<Range<usize>> {
        let &[start, end] = self.slots.get(2 * index..2 * index + 2)? else { return None };
        (start != UNSET && end != UNSET).then_some(start..end)
    }

    fn bytes(&self) -> usize {
        self.regex.memory_usage() + self.cache.memory_usage()
    }
}

#[derive(Default)]
struct Recent {
    /// By whether they match whole texts, their options and their pattern.
    positions: HashMap<Vec<u8>, usize>,
    matchers: Vec<Matcher>,
}

impl Recent {
    const MOST: usize = 512;
    const MOST_BYTES: usize = 32 << 20;

    fn is_full(&self) -> bool {
        self.matchers.len() >= Self::MOST || self.matchers.iter().map(Matcher::bytes).sum::<usize>() > Self::MOST_BYTES
    }
}

thread_local!(static RECENT: Cell<Recent> = Cell::default());

/// The matcher for each row of a call, whose second argument is the pattern.
pub(super) struct Matchers {
    patterns: Strings,
    options: Option<Strings>,
    whole: bool,
    is_constant: bool,
    sees_ascii: bool,
    recent: Recent,
    latest: Option<usize>,
    key: Vec<u8>,
}

impl Matchers {
    /// The options, if any, are the argument at `options`.
    pub fn new(call: &Call, texts: &Strings, options: usize, whole: bool) -> Self {
        let options = call.args.get(options);
        Self {
            patterns: call.strings(1),
            options: options.map(Vector::strings),
            whole,
            is_constant: options.into_iter().chain([&call.args[1]]).all(|arg| constant(arg).is_some()),
            sees_ascii: is_ascii(texts),
            recent: RECENT.take(),
            latest: None,
            key: Vec::new(),
        }
    }

    #[inline]
    pub fn of(&mut self, row: usize) -> Result<&mut Matcher> {
        let position = match self.latest {
            Some(position) if self.is_constant => position,
            _ => self.look_up(row)?,
        };
        Ok(&mut self.recent.matchers[position])
    }

    fn look_up(&mut self, row: usize) -> Result<usize> {
        let (pattern, options) = (self.patterns.get(row), self.options.as_ref().map_or(&[][..], |all| all.get(row)));
        self.key.clear();
        // No text has the byte that divides them.
        [&[self.whole.into()], options, &[0xff], pattern].iter().for_each(|part| self.key.extend_from_slice(part));
        let position = match self.recent.positions.get(&self.key) {
            Some(&position) => position,
            None => {
                let matcher = Matcher::new(text(pattern), text(options), self.whole)?;
                if self.recent.is_full() {
                    self.recent = Recent::default();
                }
                self.recent.positions.insert(self.key.clone(), self.recent.matchers.len());
                self.recent.matchers.push(matcher);
                self.recent.matchers.len() - 1
            }
        };
        self.recent.matchers[position].sees_ascii = self.sees_ascii;
        self.latest = Some(position);
        Ok(position)
    }
}

impl Drop for Matchers {
    fn drop(&mut self) {
        RECENT.set(std::mem::take(&mut self.recent));
    }
}
