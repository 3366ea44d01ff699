//! Paths into JSON: `$.a."b c"[0]`, the pointer `/a/0`, or else one key.

use super::tape::{Id, Kind, Tape};

enum Step {
    /// Into an object by its key, or into an array by its index. That of a pointer may be either.
    Child { key: Option<String>, index: Option<i64> },
    /// To every child of an object, or of an array.
    Every(Kind),
    /// To the value itself and all within it, the shallowest first.
    Descendants,
}

impl Step {
    fn key(key: &str) -> Self {
        Self::Child { key: Some(key.to_owned()), index: None }
    }

    /// From zero, or back from minus one.
    fn index(index: i64) -> Self {
        Self::Child { key: None, index: Some(index) }
    }

    #[inline]
    fn child(&self, tape: &Tape, id: Id) -> Option<Id> {
        match (self, tape.kind(id)) {
            (Self::Child { key: Some(key), .. }, Kind::Object) => tape.member(id, key.as_bytes()),
            (Self::Child { index: Some(index), .. }, Kind::Array) => {
                let from = if *index < 0 { tape.children(id).count() as i64 } else { 0 };
                tape.children(id).nth(usize::try_from(from + index).ok()?)
            }
            _ => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Path(Vec<Step>);

impl Path {
    pub fn of_index(index: i64) -> Self {
        Self(vec![Step::index(index)])
    }

    pub fn parse(path: &str) -> Option<Self> {
        if let Some(pointer) = path.strip_prefix('/') {
            let step = |part: &str| Step::Child {
                key: Some(part.replace("~1", "/").replace("~0", "~")),
                index: part.parse::<u32>().ok().filter(|index| index.to_string() == part).map(i64::from),
            };
            return Some(Self(pointer.split('/').map(step).collect()));
        }
        let Some(mut rest) = path.strip_prefix('$') else {
            return Some(Self((!path.is_empty()).then(|| Step::key(path)).into_iter().collect()));
        };
        let mut steps = Vec::new();
        while !rest.is_empty() {
            let step;
            (step, rest) = next_step(rest)?;
            steps.push(step);
        }
        // A second descent could find each value any number of times.
        (steps.iter().filter(|step| matches!(step, Step::Descendants)).count() <= 1).then_some(Self(steps))
    }

    pub fn has_wildcard(&self) -> bool {
        self.0.iter().any(|step| !matches!(step, Step::Child { .. }))
    }

    /// For a path without wildcards.
    #[inline]
    pub fn follow(&self, tape: &Tape, root: Id) -> Option<Id> {
        self.0.iter().try_fold(root, |id, step| step.child(tape, id))
    }

    /// Adds all that it leads to.
    pub fn follow_all(&self, tape: &Tape, root: Id, found: &mut Vec<Option<Id>>) {
        let first = found.len();
        found.push(Some(root));
        for (nth, step) in self.0.iter().enumerate() {
            let (end, mut at) = (found.len(), first);
            while at < if matches!(step, Step::Descendants) { found.len() } else { end } {
                let id = found[at].expect("only values are added");
                match step {
                    Step::Child { .. } => found.extend(step.child(tape, id).map(Some)),
                    Step::Every(kind) => found.extend(tape.children_of(*kind, id).map(Some)),
                    Step::Descendants => found.extend(tape.children(id).map(Some)),
                }
                at += 1;
            }
            if !matches!(step, Step::Descendants) || nth + 1 == self.0.len() {
                found.drain(first..end);
            }
        }
    }
}

fn next_step(path: &str) -> Option<(Step, &str)> {
    if let Some(rest) = path.strip_prefix(".**") {
        return Some((Step::Descendants, rest));
    }
    if let Some(rest) = path.strip_prefix("..") {
        return Some((Step::Descendants, if rest.starts_with('[') { rest } else { &path[1..] }));
    }
    if let Some(quoted) = path.strip_prefix(".\"") {
        let (mut key, mut characters) = (String::new(), quoted.chars());
        loop {
            match characters.next()? {
                '"' => return Some((Step::key(&key), characters.as_str())),
                '\\' if characters.as_str().starts_with(['"', '\\']) => key.extend(characters.next()),
                plain => key.push(plain),
            }
        }
    }
    if let Some(bare) = path.strip_prefix('.') {
        return match bare.split_at(bare.find(['.', '[']).unwrap_or(bare.len())) {
            ("", _) => None,
            ("*", rest) => Some((Step::Every(Kind::Object), rest)),
            (key, rest) => Some((Step::key(key), rest)),
        };
    }
    let (inner, rest) = path.strip_prefix('[')?.split_once(']')?;
    let step = match inner {
        "*" => Step::Every(Kind::Array),
        // The place after the last element, where there is never one.
        "#" => Step::index(i64::MAX),
        _ if let Some(key) = inner.strip_prefix('\'').and_then(|it| it.strip_suffix('\'')) => Step::key(key),
        _ => Step::index(inner.strip_prefix('#').filter(|it| it.starts_with('-')).unwrap_or(inner).parse().ok()?),
    };
    Some((step, rest))
}
