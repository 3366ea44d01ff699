//! Functions of maps, which are held as lists of keys paired with values.

use dunnart_vector::DataType::{self, Map, Null, UInt64};
use dunnart_vector::{Mask, Result, Spans, Vector};

use super::list::{element_type, list_concat, list_of, pick, search};
use super::list_order::arranged;
use super::list_sets::first_occurrences;
use super::signature::{Resolution, Signature::Computed, unchanged};
use super::{Function, Shorthand};
use crate::call::Call;
use crate::lists::{DenseLists, compact_parts, member, parts};
use crate::ordering::Keys;
use crate::texts::lengths;
use crate::{Expr, common_type};

const KEY: usize = 0;
const VALUE: usize = 1;

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("map", Computed(of_two_lists), from_lists).aliases(&["map_from_arrays"]).fallible(),
    Function::new("map_from_entries", Computed(of_entries), |call| checked(call, DenseLists::new(&call.args[0])?))
        .fallible(),
    Function::new("map_keys", Computed(|args| of_one_map(args, |key, _| list_of(key))), |call| side(call, KEY)).cheap(),
    Function::new("map_values", Computed(|args| of_one_map(args, |_, value| list_of(value))), |call| side(call, VALUE))
        .cheap(),
    Function::new("map_entries", Computed(|args| of_one_map(args, entries_type)), |call| Ok(call.args[0].clone()))
        .cheap(),
    Function::new("cardinality", Computed(|args| of_one_map(args, |_, _| UInt64)), count).cheap(),
    Function::new("len", Computed(|args| of_one_map(args, |_, _| DataType::Int64)), count)
        .aliases(&["length", "size"])
        .cheap(),
    Function::new("map_extract_value", Computed(|args| with_key(args, |value| value)), |call| {
        look_up(call).map(|(values, found)| pick(&values, found.into_iter(), call.ty))
    }),
    Function::new("map_extract", Computed(|args| with_key(args, list_of)), as_short_list).aliases(&["element_at"]),
    Function::new("map_contains_entry", Computed(with_entry), has_entry).sees_nulls(),
    Function::new("map_concat", Computed(of_maps), concat).sees_nulls(),
];

pub(super) static SHORTHANDS: &[Shorthand] = &[
    Shorthand {
        names: &["map"],
        expand: |args| {
            let nothing = Expr::call("list_value", Vec::new()).ok().filter(|_| args.is_empty())?;
            Some(Expr::call("map", vec![nothing.clone(), nothing]))
        },
    },
    Shorthand { names: &["map_contains", "map_contains_key"], expand: |args| contains("map_keys", args) },
    Shorthand { names: &["map_contains_value"], expand: |args| contains("map_values", args) },
];

fn contains(side: &str, args: &[Expr]) -> Option<Result<Expr>> {
    let [map, item] = args else { return None };
    Some(Expr::call("list_contains", vec![Expr::call(side, vec![map.clone()]).ok()?, item.clone()]))
}

fn of_maps(args: &[Expr]) -> Resolution {
    let are_maps = args.iter().all(|arg| sides(arg).is_some()) && args.iter().any(|arg| arg.ty != Null);
    are_maps.then(|| super::generic::alike(args))?
}

/// The types of the keys and the values. A bare null passes for a map.
fn sides(map: &Expr) -> Option<(DataType, DataType)> {
    match &map.ty {
        Map(key, value) => Some(((**key).clone(), (**value).clone())),
        Null => Some((Null, Null)),
        _ => None,
    }
}

fn entries_type(key: DataType, value: DataType) -> DataType {
    list_of(Map(key.into(), value.into()).element().expect("a map has entries"))
}

fn of_two_lists(args: &[Expr]) -> Resolution {
    let [keys, values] = args else { return None };
    unchanged(args, Map(element_type(keys)?.into(), element_type(values)?.into()))
}

fn of_entries(args: &[Expr]) -> Resolution {
    let [list] = args else { return None };
    let DataType::Struct(fields) = element_type(list)? else { return None };
    let [key, value] = &fields[..] else { return None };
    unchanged(args, Map(key.ty.clone().into(), value.ty.clone().into()))
}

fn of_one_map(args: &[Expr], result: fn(DataType, DataType) -> DataType) -> Resolution {
    let [map] = args else { return None };
    sides(map).and_then(|(key, value)| unchanged(args, result(key, value)))
}

fn with_key(args: &[Expr], result: fn(DataType) -> DataType) -> Resolution {
    let [map, wanted] = args else { return None };
    let (key, value) = sides(map)?;
    let key = common_type(&[&Expr::null(key), wanted]);
    Some(key.map(|key| (vec![Map(key.clone().into(), value.clone().into()), key], result(value))))
}

fn with_entry(args: &[Expr]) -> Resolution {
    let [map, key, value] = args else { return None };
    let (keys, values) = sides(map)?;
    let types =
        common_type(&[&Expr::null(keys), key]).and_then(|key| Ok((key, common_type(&[&Expr::null(values), value])?)));
    Some(types.map(|(key, value)| (vec![Map(key.clone().into(), value.clone().into()), key, value], DataType::Boolean)))
}

/// A null value equals a null.
fn has_entry(call: &Call) -> Result<Vector> {
    let (values, found) = look_up(call)?;
    let (values, wanted) = (Keys::new(&values, &call.types[2]), Keys::new(&call.args[2], &call.types[2]));
    let has = Mask::from_fn(call.rows, |row| found[row].is_some_and(|at| values.compare(at, &wanted, row).is_eq()));
    Ok(Vector::from(has).and_valid(call.args[0].validity().cloned()))
}

fn from_lists(call: &Call) -> Result<Vector> {
    let (keys, values) = (DenseLists::new(&call.args[0])?, DenseLists::new(&call.args[1])?);
    if let Some(row) = keys.spans.iter().zip(values.spans.iter()).position(|(keys, values)| keys != values) {
        return Err(call.invalid(row, "unequal numbers of keys and values"));
    }
    let count = keys.elements.len();
    let elements = Vector::structure(vec![keys.elements, values.elements], count);
    checked(call, DenseLists { spans: keys.spans, elements })
}

/// The entries as maps, if the keys of each are distinct and not null.
fn checked(call: &Call, entries: DenseLists) -> Result<Vector> {
    let Map(key_type, _) = call.ty else { unreachable!("the signatures give a map") };
    let keys = DenseLists { spans: entries.spans, elements: member(&entries.elements, KEY) };
    match has_distinct_keys(&keys, key_type).not().ones().next() {
        Some(row) => Err(call.invalid(row, "a null or repeated key")),
        None => Ok(Vector::list(keys.spans, entries.elements)),
    }
}

/// The rows whose keys are all different, and not null.
pub(crate) fn has_distinct_keys(keys: &DenseLists, ty: &DataType) -> Mask {
    keys.any(&first_occurrences(keys, ty).not()).not()
}

/// A key keeps its first place, and takes its last value. Null maps are passed over.
fn concat(call: &Call) -> Result<Vector> {
    let Map(key_type, _) = call.ty else { unreachable!("the signature gives a map") };
    let all = DenseLists::new(&list_concat(call)?)?;
    let keys = Keys::new(&member(&all.elements, KEY), key_type);
    let order = |&a: &u32, &b: &u32| keys.compare(a as usize, &keys, b as usize);
    let mut sources = vec![u32::MAX; all.elements.len()];
    arranged(&all, |positions| {
        positions.sort_by(order);
        for equals in positions.chunk_by(|a, b| order(a, b).is_eq()) {
            sources[equals[0] as usize] = equals[equals.len() - 1];
        }
    });
    let kept = Mask::test(&sources, |source| source != u32::MAX);
    let entries = all.elements.take(&dunnart_kernels::compress(&sources, kept.words()));
    let has_map = call.args.iter().map(Vector::valid_rows).reduce(|a, b| a.or(&b));
    Ok(Vector::list(all.spans_keeping(&kept), entries).and_valid(has_map))
}

fn side(call: &Call, side: usize) -> Result<Vector> {
    let (spans, entries) = parts(&call.args[0]);
    Ok(Vector::list(spans, member(&entries, side)))
}

fn count(call: &Call) -> Result<Vector> {
    Ok(lengths(&parts(&call.args[0]).0))
}

/// The values of all entries, and which of them has each row's key.
fn look_up(call: &Call) -> Result<(Vector, Vec<Option<usize>>)> {
    let (spans, entries) = compact_parts(&call.args[0])?;
    Ok((member(&entries, VALUE), search(&spans, &member(&entries, KEY), &call.args[1], &call.types[1])))
}

/// A list of the key's value, or an empty one.
fn as_short_list(call: &Call) -> Result<Vector> {
    let (values, found) = look_up(call)?;
    let spans = found.iter().map(|at| at.map_or((0, 0), |at| (at as u32, at as u32 + 1)));
    let (starts, ends): (Vec<_>, Vec<_>) = spans.unzip();
    Ok(Vector::list(Spans::new(starts, ends), values))
}
