//! The aggregates `profile` and `merge_profiles`. The second is also how partial results of the first combine.

mod merger;
mod profiler;

use dunnart_expr::{Accumulator, AggregateCall, AggregateFunction, Expr, Extension};
use dunnart_vector::{Code, DataType, Error, Result, Value};

use self::merger::Merger;
use self::profiler::Profiler;
use crate::options::{Options, Recipe};

static PROFILE: Extension = Extension { name: "profile", bind: bind_profile, accumulator };
static MERGE_PROFILES: Extension = Extension { name: "merge_profiles", bind: bind_merge, accumulator };

pub fn register_aggregates() {
    PROFILE.register();
    MERGE_PROFILES.register();
}

fn call(extension: &'static Extension, arg: Expr) -> AggregateCall {
    AggregateCall::plain(AggregateFunction::Extension(extension), vec![arg], DataType::Binary)
}

fn bind_profile(extension: &'static Extension, args: &[Expr]) -> Option<Result<AggregateCall>> {
    let (row, settings) = args.split_first().filter(|(_, settings)| settings.len() <= 1)?;
    if !matches!(row.ty, DataType::Struct(_)) {
        let error = Error::new(Code::TypeMismatch, format!("profile takes a row or a struct, not {}", row.ty));
        return Some(Err(
            error.with_hint("write profile(t) for all columns of the table t, or profile(struct_pack(a, b))")
        ));
    }
    let call = AggregateCall { settings: settings.to_vec(), ..call(extension, row.clone()) };
    Some(recipe(&call).map(|_| call))
}

fn bind_merge(extension: &'static Extension, args: &[Expr]) -> Option<Result<AggregateCall>> {
    let [bytes] = args else { return None };
    let suits = matches!(bytes.ty, DataType::Binary | DataType::Null);
    suits.then(|| Ok(call(extension, bytes.clone().cast(&DataType::Binary)?)))
}

/// `None` if the argument is not rows, but their profiles.
fn recipe(call: &AggregateCall) -> Result<Option<Recipe>> {
    let DataType::Struct(fields) = &call.args[0].ty else { return Ok(None) };
    let json = call.settings.first().map_or(Some("{}"), |options| options.as_literal().and_then(Value::as_text));
    let json = json.ok_or_else(|| Error::new(Code::InvalidArgument, "profile needs its options as constant text"))?;
    Options::parse(json)?.recipe(fields).map(Some)
}

fn accumulator(call: &AggregateCall) -> Box<dyn Accumulator> {
    match recipe(call).expect("it was made once when the call was bound") {
        Some(recipe) => Box::new(Profiler::new(recipe, &call.args[0].ty)),
        None => Box::new(Merger::default()),
    }
}
