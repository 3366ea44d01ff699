//! A backtracking matcher for small patterns on ASCII text.
//!
//! The patterns of everyday queries, such as `^https?://([^/]+)/`, hardly ever backtrack, and this passes over a run of
//! their characters with one search, where an automaton takes a step for each. It gives up once it has done a few
//! times the work of reading the text, so the time of a match stays linear.

use memchr::memmem::Finder;
use regex_automata::util::look::{Look, LookMatcher};
use regex_syntax::hir::{self, Hir, HirKind, Repetition};

/// In the slot of a group that took no part.
pub(super) const UNSET: usize = usize::MAX;

const MOST_STEPS: usize = 256;

enum Step {
    Literal(Box<[u8]>),
    /// As many members as there are, and then ever fewer.
    Run {
        class: Box<Class>,
        least: usize,
        most: usize,
    },
    /// Goes on at the first, and if that fails at the second.
    Either(usize, usize),
    Jump(usize),
    Save(usize),
    Look(Look),
}

struct Class {
    members: [bool; 128],
    /// The characters that are not members, if there are no more than three.
    stops: Option<[u8; 3]>,
}

impl Class {
    fn new(class: &hir::Class) -> Box<Self> {
        let members = std::array::from_fn(|byte| match class {
            hir::Class::Unicode(class) => class.iter().any(|it| (it.start()..=it.end()).contains(&(byte as u8).into())),
            hir::Class::Bytes(class) => class.iter().any(|it| (it.start()..=it.end()).contains(&(byte as u8))),
        });
        let others: Vec<u8> = (0..128).filter(|&byte| !members[usize::from(byte)]).collect();
        let stops = (others.len() <= 3).then(|| std::array::from_fn(|at| others.get(at).copied().unwrap_or(0x80)));
        Box::new(Self { members, stops })
    }

    #[inline]
    fn has(&self, byte: u8) -> bool {
        self.members[usize::from(byte & 0x7f)]
    }

    /// How many members the text starts with.
    #[inline]
    fn run(&self, text: &[u8]) -> usize {
        match self.stops {
            Some([a, b, c]) if text.len() >= 16 => memchr::memchr3(a, b, c, text),
            _ => text.iter().position(|&byte| !self.has(byte)),
        }
        .unwrap_or(text.len())
    }
}

/// What to try after a failure.
enum Retry {
    From {
        step: usize,
        at: usize,
    },
    /// The run before `step` ended at `end`, and may end as early as `least`.
    Shorter {
        step: usize,
        least: usize,
        end: usize,
    },
    Restore {
        slot: usize,
        value: usize,
    },
}

/// Where a match can start.
enum Lead {
    AtStart,
    Literal(Box<Finder<'static>>),
    /// At a member of the run at this step.
    Member(usize),
    Anywhere,
}

pub(super) struct GaveUp;

pub(super) struct Shortcut {
    steps: Vec<Step>,
    lead: Lead,
    looks: LookMatcher,
    retries: Vec<Retry>,
}

impl Shortcut {
    /// `None` for a pattern that is large, or that repeats something that may be empty.
    pub fn new(pattern: &Hir) -> Option<Self> {
        let mut steps = Vec::new();
        compile(pattern, &mut steps)?;
        let lead = match steps.iter().enumerate().find(|(_, step)| !matches!(step, Step::Save(_))) {
            _ if pattern.properties().look_set_prefix().contains(hir::Look::Start) => Lead::AtStart,
            Some((_, Step::Literal(literal))) => Lead::Literal(Finder::new(literal).into_owned().into()),
            Some((at, Step::Run { least: 1.., .. })) => Lead::Member(at),
            _ => Lead::Anywhere,
        };
        Some(Self { steps, lead, looks: LookMatcher::new(), retries: Vec::new() })
    }

    /// Whether it goes straight to the few places where a match can start.
    pub fn is_direct(&self) -> bool {
        matches!(self.lead, Lead::AtStart | Lead::Literal(_))
    }

    /// Finds the first match from `start` on, and puts the start and end of it and of each group in `slots`.
    pub fn find(&mut self, text: &[u8], mut start: usize, slots: &mut [usize]) -> Result<bool, GaveUp> {
        let mut allowance = 64 + 4 * (text.len() - start) as isize;
        slots.iter_mut().for_each(|slot| *slot = UNSET);
        while let Some(rest) = text.get(start..) {
            let skipped = match &self.lead {
                Lead::AtStart => (start == 0).then_some(0),
                Lead::Literal(finder) => finder.find(rest),
                Lead::Member(step) if let Step::Run { class, .. } = &self.steps[*step] => {
                    rest.iter().position(|&byte| class.has(byte))
                }
                _ => Some(0),
            };
            let Some(skipped) = skipped else { break };
            start += skipped;
            if let Some(end) = self.match_at(text, start, slots, &mut allowance)? {
                (slots[0], slots[1]) = (start, end);
                return Ok(true);
            }
            // A later start within an endless first run could only end that run where this one has already tried.
            start += match self.lead {
                Lead::Member(step) if let Step::Run { class, most: usize::MAX, .. } = &self.steps[step] => {
                    class.run(&text[start..])
                }
                _ => 1,
            };
        }
        Ok(false)
    }

    #[inline]
    fn match_at(
        &mut self,
        text: &[u8],
        mut at: usize,
        slots: &mut [usize],
        allowance: &mut isize,
    ) -> Result<Option<usize>, GaveUp> {
        let (Self { steps, looks, retries, .. }, mut next) = (self, 0);
        retries.clear();
        while let Some(step) = steps.get(next) {
            next += 1;
            *allowance -= 1;
            let holds = match step {
                Step::Literal(literal) => {
                    let found = text.get(at..at + literal.len());
                    at += literal.len();
                    found.is_some_and(|found| found.iter().zip(literal).all(|(a, b)| a == b))
                }
                Step::Run { class, least, most } => {
                    let length = class.run(&text[at..text.len().min(at.saturating_add(*most))]);
                    if length > *least {
                        retries.push(Retry::Shorter { step: next, least: at + least, end: at + length });
                    }
                    (at, *allowance) = (at + length, *allowance - length as isize / 2);
                    length >= *least
                }
                Step::Either(first, second) => {
                    retries.push(Retry::From { step: *second, at });
                    next = *first;
                    true
                }
                Step::Jump(target) => {
                    next = *target;
                    true
                }
                Step::Save(slot) => {
                    retries.push(Retry::Restore { slot: *slot, value: std::mem::replace(&mut slots[*slot], at) });
                    true
                }
                Step::Look(look) => looks.matches(*look, text, at),
            };
            if *allowance < 0 {
                return Err(GaveUp);
            }
            if !holds {
                let Some(retry) = backtrack(steps, retries, text, slots) else { return Ok(None) };
                (next, at) = retry;
            }
        }
        Ok(Some(at))
    }
}

/// The step and the position to go on from, if there is any left to try.
#[inline]
fn backtrack(steps: &[Step], retries: &mut Vec<Retry>, text: &[u8], slots: &mut [usize]) -> Option<(usize, usize)> {
    loop {
        match retries.pop()? {
            Retry::From { step, at } => return Some((step, at)),
            Retry::Restore { slot, value } => slots[slot] = value,
            Retry::Shorter { step, least, end } => {
                let kept = match steps[step..].iter().find(|step| !matches!(step, Step::Save(_))) {
                    Some(Step::Literal(literal))
                        if let Step::Run { class, .. } = &steps[step - 1]
                            && !class.has(literal[0]) =>
                    {
                        None
                    }
                    Some(Step::Literal(literal)) => memchr::memrchr(literal[0], &text[least..end]),
                    Some(Step::Look(Look::End)) => None,
                    _ => (end - least).checked_sub(1),
                };
                if let Some(kept) = kept {
                    retries.push(Retry::Shorter { step, least, end: least + kept });
                    return Some((step, least + kept));
                }
            }
        }
    }
}

/// The parser has limited the depth.
fn compile(pattern: &Hir, steps: &mut Vec<Step>) -> Option<()> {
    match pattern.kind() {
        HirKind::Empty => {}
        HirKind::Literal(literal) => steps.push(Step::Literal(literal.0.clone())),
        HirKind::Class(class) => steps.push(Step::Run { class: Class::new(class), least: 1, most: 1 }),
        HirKind::Look(look) => steps.push(Step::Look(Look::from_repr(look.as_repr())?)),
        HirKind::Concat(parts) => parts.iter().try_for_each(|part| compile(part, steps))?,
        HirKind::Capture(group) => {
            steps.push(Step::Save(2 * group.index as usize));
            compile(&group.sub, steps)?;
            steps.push(Step::Save(2 * group.index as usize + 1));
        }
        HirKind::Alternation(choices) => {
            let (last, others) = choices.split_last()?;
            let mut exits = Vec::new();
            for choice in others {
                let fork = placeholder(steps);
                compile(choice, steps)?;
                exits.push(placeholder(steps));
                steps[fork] = Step::Either(fork + 1, steps.len());
            }
            compile(last, steps)?;
            exits.into_iter().for_each(|exit| steps[exit] = Step::Jump(steps.len()));
        }
        HirKind::Repetition(repetition) => compile_repetition(repetition, steps)?,
    }
    (steps.len() <= MOST_STEPS).then_some(())
}

fn placeholder(steps: &mut Vec<Step>) -> usize {
    steps.push(Step::Jump(0));
    steps.len() - 1
}

fn compile_repetition(Repetition { min, max, greedy, sub }: &Repetition, steps: &mut Vec<Step>) -> Option<()> {
    if let (HirKind::Class(class), true) = (sub.kind(), greedy) {
        let (least, most) = (*min as usize, max.map_or(usize::MAX, |max| max as usize));
        steps.push(Step::Run { class: Class::new(class), least, most });
        return Some(());
    }
    sub.properties().minimum_len().filter(|&length| length > 0 || *max == Some(1))?;
    (0..*min).try_for_each(|_| compile(sub, steps))?;
    let mut forks = Vec::new();
    for _ in 0..max.map_or(1, |max| max - min) {
        forks.push(placeholder(steps));
        compile(sub, steps)?;
    }
    if max.is_none() {
        steps.push(Step::Jump(forks[0]));
    }
    for fork in forks {
        steps[fork] = if *greedy { Step::Either(fork + 1, steps.len()) } else { Step::Either(steps.len(), fork + 1) };
    }
    Some(())
}
