//! Filling in a spelling.
//!
//! | In a template | Stands for |
//! | --- | --- |
//! | `{0}`, `{*}` | an argument, or all of them |
//! | `{0:BIGINT}`, `{0:result}` | the argument, after our own cast to that type or to that of the result |
//! | `{0:bare}` | the argument, where a number need not keep its type |
//! | `{0:key}`, `{0:bytes}` | what orders as the argument does, or its bytes |
//! | `{0:type}`, `{0:each}` | its type, or a list with each element cast for the result |
//! | `{(floor (/ 0 #2))}` | [our own functions](super::formula), in their spellings |
//! | `{1:prefix}` and others | constant text, [made over](Writer::translated) |
//! | `{name}`, `{T}` | the name of the function, and the type of the result |
//! | `{least}`, `{greatest}`, `{scale}`, `{step}` | of that type: its ends, its places and its least positive value |
//! | `{overflow}`, `{unclear}` | an error of that type |
//! | `{x}`, `{i}` | variables that hide no column |
//! | `@sum(...)` | the call of an aggregate or window function, which gets `DISTINCT`, `FILTER` and `OVER` |
//! | `{order}`, `{then}`, `{rank}` | its `ORDER BY`, those keys after a comma, or the place of the row by them |
//! | ` ::` at the end | a cast of it all to the type of the result |

use std::collections::HashMap;
use std::sync::Arc;

use dunnart_expr::{Expr, HigherOrder};
use dunnart_vector::{DataType, Error, Result, Value};

use super::block::Scope;
use super::expr::Written;
use super::{Writer, format, formula, regex, spelling};
use crate::{literal, parse_type};

/// An argument that is longer gets a variable where a template repeats it, or nested calls would grow exponentially.
const LONGEST_REPEATED: usize = 160;

const IGNORE_NULLS: &str = " IGNORE NULLS";

#[derive(Clone, Copy)]
pub struct Call<'c> {
    pub name: &'c str,
    pub args: &'c [Expr],
    pub ty: &'c DataType,
    pub clauses: Option<&'c Clauses>,
}

/// What the call of an aggregate or a window function has besides arguments.
#[derive(Default)]
pub struct Clauses {
    pub distinct: bool,
    pub ignores_nulls: bool,
    pub order: Vec<String>,
    pub rank: Option<String>,
    pub filter: Option<String>,
    pub over: Option<String>,
}

impl<'c> Call<'c> {
    pub fn new(name: &'c str, args: &'c [Expr], ty: &'c DataType) -> Self {
        Self { name, args, ty, clauses: None }
    }

    /// For a refusal.
    fn describe(&self) -> String {
        let shown = |arg: &Expr| match arg.as_literal() {
            Some(_) if arg.ty.element().is_none() => arg.display(&|_| String::new()).chars().take(40).collect(),
            _ => arg.ty.to_string(),
        };
        let args = self.args.iter().map(shown).collect::<Vec<String>>();
        let has = |fact, words| if self.clauses.is_some_and(|it| it.has(fact)) { words } else { "" };
        match (self.name, &args[..]) {
            ("cast" | "cast_in_zone", [from, ..]) => format!("a cast from {from} to {}", self.ty),
            ("try_cast" | "try_cast_in_zone", [from, ..]) => format!("try_cast from {from} to {}", self.ty),
            ("sort_key" | "interval_key", _) => format!("comparing or sorting values of type {}", self.args[0].ty),
            (name, [left, right]) if !name.starts_with(char::is_alphabetic) => format!("{left} {name} {right}"),
            (name, _) => {
                let inner = [has("distinct", "DISTINCT "), &args.join(", "), has("ignoring", " IGNORE NULLS")].concat();
                format!("{name}({inner}){}{}", has("ordered", " of ordered rows"), has("window", " over a window"))
            }
        }
    }
}

impl Clauses {
    pub fn has(&self, fact: &str) -> bool {
        match fact {
            "distinct" => self.distinct,
            "ordered" => !self.order.is_empty(),
            "filtered" => self.filter.is_some(),
            "window" => self.over.is_some(),
            "ignoring" => self.ignores_nulls,
            _ => false,
        }
    }

    /// Whether `template` has a place for each clause.
    fn fit(&self, template: &str) -> bool {
        if self.distinct && template.contains("WITHIN GROUP") {
            return false;
        }
        let takes_order = ["{order}", "{then}"].iter().any(|it| template.contains(it));
        // With `DISTINCT`, an engine takes only the argument for a key.
        let is_keyed_apart = self.distinct && self.order.len() > 1;
        self.order.is_empty()
            || (takes_order && !is_keyed_apart)
            || (template.contains("{rank}") && self.rank.is_some())
    }

    fn suffix(&self) -> String {
        let filter = self.filter.iter().map(|filter| format!(" FILTER (WHERE {filter})"));
        filter.chain(self.over.iter().map(|over| format!(" OVER ({over})"))).collect()
    }
}

impl Writer<'_> {
    pub(super) fn spelt(&mut self, scope: &Scope, call: &Call) -> Result<String> {
        let template = spelling::template(self.dialect, call).filter(|it| call.clauses.is_none_or(|all| all.fit(it)));
        let template = template.ok_or_else(|| self.dialect.refusal(call.describe()))?;
        let (template, is_cast) = template.strip_suffix(" ::").map_or((template, false), |rest| (rest, true));

        let (mut args, mut variables) = (Vec::new(), Vec::new());
        for (at, arg) in call.args.iter().enumerate() {
            if arg.as_literal().is_some() {
                args.push(arg.clone());
                continue;
            }
            let mut written = self.written(scope, arg)?;
            if uses(template, at) > 1 && (written.is_random || written.sql.len() > LONGEST_REPEATED) {
                if call.clauses.is_none() && !written.is_fixed {
                    let variable = self.names.variables.numbered("v");
                    variables.push((variable.clone(), written.sql));
                    written = Written::name(variable.to_string());
                } else if written.is_random {
                    return Err(self.dialect.refusal(format!("{} of a random value", call.describe())));
                }
            }
            args.push(self.stand_in(written, &arg.ty));
        }
        let mut sql = self.filled(scope, template, &Call { args: &args, ..*call })?;
        args.iter().filter_map(Expr::as_column).for_each(|id| _ = self.bound.remove(&id));
        if is_cast {
            sql = format!("CAST({sql} AS {})", self.dialect.type_name(call.ty)?);
        }
        Ok(variables.iter().fold(sql, |body, (variable, value)| self.with_value(variable, value, &body)))
    }

    fn filled(&mut self, scope: &Scope, template: &str, call: &Call) -> Result<String> {
        let (mut sql, mut rest, mut variables) = (String::new(), template, HashMap::<_, Arc<str>>::new());
        // For each open parenthesis, whether it is that of an aggregate.
        let (mut open, mut is_aggregate) = (Vec::new(), false);
        while let Some(next) = rest.chars().next() {
            rest = &rest[next.len_utf8()..];
            match (next, call.clauses) {
                ('{', _) => {
                    let (place, after) = rest.split_once('}').ok_or_else(|| malformed(template))?;
                    rest = after;
                    match place {
                        "x" | "i" => {
                            sql += variables.entry(place).or_insert_with(|| self.names.variables.numbered(place))
                        }
                        _ => sql += &self.place(scope, place, call)?,
                    }
                }
                ('@', Some(_)) => is_aggregate = true,
                ('(', Some(clauses)) => {
                    sql += if is_aggregate && clauses.distinct && !["GROUP ", "_set"].iter().any(|it| sql.ends_with(it))
                    {
                        "(DISTINCT "
                    } else {
                        "("
                    };
                    open.push(std::mem::take(&mut is_aggregate));
                }
                (')', Some(clauses)) => {
                    sql.push(')');
                    if open.pop() == Some(true) {
                        if let Some(after) = rest.strip_prefix(IGNORE_NULLS) {
                            sql += IGNORE_NULLS;
                            rest = after;
                        }
                        // The clauses come after the second parentheses of an ordered set.
                        is_aggregate = rest.starts_with(" WITHIN GROUP");
                        sql += &if is_aggregate { String::new() } else { clauses.suffix() };
                    }
                }
                _ => sql.push(next),
            }
        }
        Ok(sql)
    }

    fn place(&mut self, scope: &Scope, place: &str, call: &Call) -> Result<String> {
        if place.starts_with('(') {
            return self.expr(scope, &formula::bind(place, call)?);
        }
        let (index, form) = place.split_once(':').unwrap_or((place, ""));
        if let Some(arg) = index.parse().ok().and_then(|at: usize| call.args.get(at)) {
            return self.argument(scope, arg, form, call);
        }
        let order = call.clauses.map_or(String::new(), |clauses| clauses.order.join(", "));
        let bounds = call.ty.bounds().unwrap_or_default();
        let scale = if let DataType::Decimal { scale, .. } = *call.ty { scale } else { 0 };
        Ok(match index {
            "*" => call
                .args
                .iter()
                .map(|arg| self.argument(scope, arg, form, call))
                .collect::<Result<Vec<_>>>()?
                .join(", "),
            "name" => call.name.to_owned(),
            "T" => self.dialect.type_name(call.ty)?,
            "least" | "greatest" => {
                let end = Value::Int(if place == "least" { bounds.min } else { bounds.max });
                match call.ty {
                    // As much of it as a decimal holds.
                    DataType::Int128 => format!("{}{}", if place == "least" { "-" } else { "" }, "9".repeat(38)),
                    ty => self.dialect.bare_literal(&end, ty)?,
                }
            }
            "scale" => scale.to_string(),
            "step" => Value::Int(1).display(call.ty).to_string(),
            "overflow" | "unclear" => {
                let problem =
                    if place == "overflow" { "a value is out of range for" } else { "text has an unusual form for" };
                let message = literal::text(&format!("{problem} {}", call.ty));
                self.expr(scope, &Expr::call("error", vec![message])?.cast(call.ty)?)?
            }
            "order" | "then" if order.is_empty() => String::new(),
            "order" => format!(" ORDER BY {order}"),
            "then" => format!(", {order}"),
            "rank" => call.clauses.and_then(|clauses| clauses.rank.clone()).ok_or_else(|| malformed(place))?,
            _ => return Err(malformed(place)),
        })
    }

    fn argument(&mut self, scope: &Scope, arg: &Expr, form: &str, call: &Call) -> Result<String> {
        match form {
            "" => self.expr(scope, arg),
            "bare" => self.bare(scope, arg),
            "type" => self.dialect.type_name(&arg.ty),
            "each" => {
                let (element, id) = (call.ty.element().unwrap_or(DataType::Null), self.column("", DataType::Null).id);
                let mut body = |parameters: &[Expr]| parameters[0].clone().cast(&element);
                self.expr(scope, &Expr::lambda_call(HigherOrder::Transform, arg.clone(), None, &[id], 1, &mut body)?)
            }
            "bytes" if arg.ty == DataType::Text => self.expr(scope, &Expr::call("encode", vec![arg.clone()])?),
            "bytes" => self.expr(scope, arg),
            "key" => self.sort_key(scope, arg),
            // Beside a column of this type, any integer is of it.
            "result" if *call.ty == DataType::Int64 && call.args.iter().any(|it| it.as_literal().is_none()) => {
                self.bare(scope, &arg.clone().cast(call.ty)?)
            }
            "result" => self.expr(scope, &arg.clone().cast(call.ty)?),
            _ if form.starts_with(char::is_uppercase) => self.expr(scope, &arg.clone().cast(&parse_type(form)?)?),
            _ => {
                let text = arg.as_literal().and_then(Value::as_text);
                text.and_then(|text| self.translated(text, form))
                    .ok_or_else(|| self.dialect.refusal(call.describe()))?
            }
        }
    }

    /// `None` if the dialect has nothing that means the same as `text`.
    fn translated(&self, text: &str, form: &str) -> Option<Result<String>> {
        let verbatim = || text.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_");
        let made = match form {
            "name" => return Some(self.dialect.name(text)),
            "prefix" => format!("{}%", verbatim()),
            "suffix" => format!("%{}", verbatim()),
            "infix" => format!("%{}%", verbatim()),
            "regex" => regex::pattern(text, self.dialect)?,
            "whole" => regex::pattern(&format!("^(?:{text})$"), self.dialect)?,
            "quoted" => {
                text.chars().flat_map(|it| it.is_ascii_punctuation().then_some('\\').into_iter().chain([it])).collect()
            }
            "replacement" => regex::replacement(text, self.dialect)?,
            "format" => format::of_moments(text, self.dialect)?,
            _ => return Some(Err(malformed(form))),
        };
        Some(self.dialect.text(&made))
    }
}

/// How often `template` writes the argument at this position.
fn uses(template: &str, at: usize) -> usize {
    let places = template.split('{').skip(1).filter_map(|rest| rest.split('}').next());
    let words = places.filter(|place| !place.ends_with(":type")).flat_map(|place| place.split([' ', ':', ')']));
    words.filter(|word| word.parse() == Ok(at)).count()
}

pub fn malformed(part: &str) -> Error {
    Error::internal(format!("a spelling is malformed at {part:?}"))
}
