//! The registry of scalar functions and operators. Each family has a file.

mod arithmetic;
mod concat;
mod date;
mod distance;
mod encoding;
mod generic;
mod glob;
mod hash;
mod integer;
mod interval;
mod json;
mod like;
mod list;
mod list_aggregate;
mod list_order;
mod list_sets;
mod map;
mod math;
mod moments;
mod printf;
pub(crate) mod quantile;
mod readable;
mod regexp;
mod reverse;
mod round;
mod search;
mod signature;
mod similarity;
mod structure;
mod substring;
pub(crate) mod summary;
mod text;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use dunnart_vector::{Code, DataType, Error, Result, Value, Vector};
use foldhash::HashMap;

use crate::aggregate::aggregate_names;
use crate::call::Call;
use crate::{Expr, Kind};
pub(crate) use arithmetic::{scaled, shifted};
pub(crate) use date::zone::zoned_cast;
pub(crate) use generic::ORDERING_KEY;
pub(crate) use hash::split_mix;
pub(crate) use map::has_distinct_keys;
use signature::Signature;
pub(crate) use signature::no_overload;
pub(crate) use similarity::sum_of_pairs;
pub(crate) use structure::{PACK, field_position};

pub struct Function {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// A null argument makes the result null.
    pub strict: bool,
    /// The same arguments may give another result.
    pub volatile: bool,
    /// It costs so little that running it on rows that do not need it beats picking out those that do.
    pub(crate) cheap: bool,
    /// Its text is JSON, which a function that makes JSON takes as it is.
    gives_json: bool,
    /// Where it takes or gives an instant, the session's time zone is added as a last argument, unless that is UTC.
    zoned: bool,
    pub(crate) can_fail: fn(&Expr) -> bool,
    pub(crate) run: Implementation,
    signature: Signature,
}

type Implementation = fn(&Call) -> Result<Vector>;

impl Function {
    /// A strict function that never fails.
    const fn new(name: &'static str, signature: Signature, run: Implementation) -> Self {
        Self {
            name,
            aliases: &[],
            strict: true,
            volatile: false,
            cheap: false,
            zoned: false,
            gives_json: false,
            can_fail: |_| false,
            run,
            signature,
        }
    }

    const fn aliases(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    const fn fails_if(self, can_fail: fn(&Expr) -> bool) -> Self {
        Self { can_fail, ..self }
    }

    const fn fallible(self) -> Self {
        self.fails_if(|_| true)
    }

    const fn sees_nulls(self) -> Self {
        Self { strict: false, ..self }
    }

    const fn volatile(self) -> Self {
        Self { volatile: true, ..self }
    }

    const fn gives_json(self) -> Self {
        Self { gives_json: true, ..self }
    }

    const fn zoned(self) -> Self {
        Self { zoned: true, ..self }
    }

    const fn cheap(self) -> Self {
        Self { cheap: true, ..self }
    }
}

/// A name that stands for another expression, and so needs no implementation.
struct Shorthand {
    names: &'static [&'static str],
    /// `None` if the arguments do not suit.
    expand: fn(&[Expr]) -> Option<Result<Expr>>,
}

/// A literal for a shorthand to use.
fn integer(value: i32) -> Expr {
    Expr::literal(Value::Int(value.into()), DataType::Int32)
}

static FAMILIES: &[&[Function]] = &[
    arithmetic::FUNCTIONS,
    math::FUNCTIONS,
    round::FUNCTIONS,
    integer::FUNCTIONS,
    generic::FUNCTIONS,
    interval::FUNCTIONS,
    date::part::PARTS,
    date::part::FUNCTIONS,
    date::truncate::FUNCTIONS,
    date::span::FUNCTIONS,
    date::make::FUNCTIONS,
    date::zone::FUNCTIONS,
    date::format::FUNCTIONS,
    date::spark::FUNCTIONS,
    text::FUNCTIONS,
    substring::FUNCTIONS,
    concat::FUNCTIONS,
    search::FUNCTIONS,
    distance::FUNCTIONS,
    encoding::FUNCTIONS,
    printf::FUNCTIONS,
    readable::FUNCTIONS,
    glob::FUNCTIONS,
    like::FUNCTIONS,
    regexp::FUNCTIONS,
    list::FUNCTIONS,
    moments::FUNCTIONS,
    list_order::FUNCTIONS,
    list_sets::FUNCTIONS,
    list_aggregate::FUNCTIONS,
    similarity::FUNCTIONS,
    map::FUNCTIONS,
    structure::FUNCTIONS,
    json::FUNCTIONS,
    hash::FUNCTIONS,
    reverse::FUNCTIONS,
];

static SHORTHANDS: &[&[Shorthand]] = &[
    arithmetic::SHORTHANDS,
    math::SHORTHANDS,
    generic::SHORTHANDS,
    interval::SHORTHANDS,
    date::part::SHORTHANDS,
    date::make::SHORTHANDS,
    date::zone::SHORTHANDS,
    date::format::SHORTHANDS,
    date::spark::SHORTHANDS,
    integer::SHORTHANDS,
    text::SHORTHANDS,
    concat::SHORTHANDS,
    search::SHORTHANDS,
    encoding::SHORTHANDS,
    regexp::SHORTHANDS,
    json::SHORTHANDS,
    list::SHORTHANDS,
    list_order::SHORTHANDS,
    list_sets::SHORTHANDS,
    structure::SHORTHANDS,
    list_aggregate::SHORTHANDS,
    map::SHORTHANDS,
];

#[derive(Clone, Copy)]
enum Entry {
    Function(&'static Function),
    Shorthand(&'static Shorthand),
}

/// Families may share a name: `+` is for numbers and for dates. The first that takes the arguments is used.
static REGISTRY: LazyLock<HashMap<&'static str, Vec<Entry>>> = LazyLock::new(|| {
    let mut registry = HashMap::<_, Vec<_>>::default();
    for function in FAMILIES.iter().copied().flatten() {
        for name in function.aliases.iter().chain([&function.name]) {
            registry.entry(*name).or_default().push(Entry::Function(function));
        }
    }
    for shorthand in SHORTHANDS.iter().copied().flatten() {
        for name in shorthand.names {
            registry.entry(*name).or_default().push(Entry::Shorthand(shorthand));
        }
    }
    registry
});

/// The names of all functions and aggregates, in order.
pub fn function_names() -> Vec<&'static str> {
    let mut names: Vec<_> = REGISTRY.keys().copied().chain(aggregate_names()).collect();
    names.sort_unstable();
    names.dedup();
    names
}

pub(crate) fn bind(name: &str, args: Vec<Expr>) -> Result<Expr> {
    let Some(entries) = REGISTRY.get(name.to_ascii_lowercase().as_str()) else {
        let error = Error::new(Code::UnknownFunction, format!("there is no function named {name:?}"));
        return Err(match crate::reference::substitute_for(&name.to_ascii_lowercase()) {
            Some(substitute) => error.with_hint(substitute),
            None => error.with_nearest(name, function_names()),
        });
    };
    for entry in entries {
        match *entry {
            Entry::Function(function) => {
                if let Some((parameters, ty)) = function.signature.resolve(&args).transpose()? {
                    let args = args.into_iter().zip(&parameters).map(|(arg, ty)| arg.cast(ty));
                    let zone = function.zoned.then(|| date::zone::argument(&parameters, &ty)).flatten();
                    return Ok(Expr::new(Kind::Call(function), args.chain(zone.map(Ok)).collect::<Result<_>>()?, ty));
                }
            }
            Entry::Shorthand(shorthand) => {
                if let Some(expansion) = (shorthand.expand)(&args) {
                    return expansion;
                }
            }
        }
    }
    Err(no_overload(name, &args))
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
