//! The parts of templates that are written in our own functions, each call in parentheses with its name first.
//!
//! `0` is an argument, `#2` a number and `'UTC'` text. `(as DOUBLE 0)` is a cast, `name` is the function that is being
//! spelt, `unit` is ten to the scale of its result, and `spaces` are those that `trim` takes away.

use dunnart_expr::Expr;
use dunnart_vector::{DataType, Result, Value};

use super::template::{Call, malformed};
use crate::{literal, parse_type};

const SPACES: &str = " \u{a0}\u{1680}\u{2000}\u{2001}\u{2002}\u{2003}\u{2004}\u{2005}\u{2006}\u{2007}\u{2008}\u{2009}\u{200a}\u{202f}\u{205f}\u{3000}";

pub fn bind(formula: &str, call: &Call) -> Result<Expr> {
    let spaced = formula.replace('(', "( ").replace(')', " )");
    term(&mut spaced.split(' '), call)?.ok_or_else(|| malformed(formula))
}

/// `None` at the end of a call.
fn term(words: &mut dyn Iterator<Item = &str>, call: &Call) -> Result<Option<Expr>> {
    let word = words.next().unwrap_or(")");
    Ok(Some(match word {
        ")" => return Ok(None),
        "(" => {
            let name = words.next().unwrap_or_default();
            let ty = if name == "as" { Some(parse_type(words.next().unwrap_or_default())?) } else { None };
            let mut args = std::iter::from_fn(|| term(words, call).transpose()).collect::<Result<Vec<_>>>()?;
            match ty {
                Some(ty) => args.pop().ok_or_else(|| malformed(name))?.cast(&ty)?,
                None => Expr::call(if name == "name" { call.name } else { name }, args)?,
            }
        }
        "unit" => {
            let scale = if let DataType::Decimal { scale, .. } = *call.ty { scale } else { 0 };
            Expr::literal(Value::Float(10_i128.pow(scale.into()) as f64), DataType::Float64)
        }
        "spaces" => literal::text(SPACES),
        _ if word.starts_with('#') => literal::number(&word[1..])?,
        _ if word.starts_with('\'') => literal::text(word.trim_matches('\'')),
        _ => word.parse().ok().and_then(|at: usize| call.args.get(at)).ok_or_else(|| malformed(word))?.clone(),
    }))
}
