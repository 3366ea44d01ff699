//! Making structs, and taking their fields.

use std::sync::Arc;

use dunnart_vector::{Code, DataType, Error, Field, Result, Value, Vector};

use super::list::list_of;
use super::signature::{Resolution, Signature::Computed, unchanged};
use super::{Function, Shorthand};
use crate::Expr;
use crate::call::Call;
use crate::lists::member;

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("struct_extract", Computed(with_field), struct_extract).cheap(),
    Function::new("struct_concat", Computed(|args| of_structs(args, false)), combine)
        .aliases(&["struct_insert"])
        .sees_nulls()
        .cheap(),
    Function::new("struct_update", Computed(|args| of_structs(args, true)), combine).sees_nulls().cheap(),
    Function::new("struct_keys", Computed(of_one_struct), |call| {
        let names = fields(&call.types[0]).unwrap_or_default().iter().map(|field| Value::text(&field.name));
        Vector::constant(call.ty, &Value::List(names.collect()), call.rows)
    })
    .cheap(),
];

pub(super) static SHORTHANDS: &[Shorthand] = &[
    Shorthand {
        names: &["row"],
        expand: |args| {
            let fields = args.iter().zip(1..).map(|(arg, nth)| (format!("v{nth}").into(), arg.clone()));
            (!args.is_empty()).then(|| Ok(Expr::pack(fields.collect())))
        },
    },
    Shorthand {
        names: &["named_struct"],
        expand: |args| {
            let field = |pair: &[Expr]| Some((Arc::from(pair[0].as_literal()?.as_text()?), pair.get(1)?.clone()));
            let singles = args.chunks(2).map(|pair| Some(Expr::pack(vec![field(pair)?])));
            Some(Expr::call("struct_concat", singles.collect::<Option<_>>()?))
        },
    },
    Shorthand {
        names: &["struct_extract", "struct_extract_at"],
        expand: |args| {
            let [value, index] = args else { return None };
            let at = usize::try_from(index.as_literal()?.as_int()?.checked_sub(1)?).ok()?;
            Some(value.clone().field(&fields(&value.ty)?.get(at)?.name))
        },
    },
];

/// Its fields are named by its type, so only [`Expr::pack`] can bind it.
pub(crate) static PACK: Function = Function::new("struct_pack", Computed(|_| None), pack).sees_nulls().cheap();

fn pack(call: &Call) -> Result<Vector> {
    Ok(Vector::structure(call.args.to_vec(), call.rows))
}

pub(crate) fn field_position(ty: &DataType, name: &Value) -> Option<Result<(usize, DataType)>> {
    let (DataType::Struct(fields), Some(name)) = (ty, name.as_text()) else { return None };
    let exact = fields.iter().position(|field| *field.name == *name);
    let found = exact.or_else(|| fields.iter().position(|field| field.name.eq_ignore_ascii_case(name)));
    Some(found.map(|at| (at, fields[at].ty.clone())).ok_or_else(|| {
        let error = Error::new(Code::UnknownColumn, format!("{ty} has no field named {name:?}"));
        error.with_nearest(name, fields.iter().map(|field| &*field.name))
    }))
}

fn with_field(args: &[Expr]) -> Resolution {
    let [value, name] = args else { return None };
    Some(field_position(&value.ty, name.as_literal()?)?.map(|(_, ty)| (vec![value.ty.clone(), DataType::Text], ty)))
}

fn struct_extract(call: &Call) -> Result<Vector> {
    let found = field_position(&call.types[0], &call.setting(1)).transpose()?;
    let (at, _) = found.ok_or_else(|| Error::internal("struct_extract was not given a struct"))?;
    Ok(member(&call.args[0], at))
}

fn fields(ty: &DataType) -> Option<&[Field]> {
    if let DataType::Struct(fields) = ty { Some(fields) } else { None }
}

fn of_one_struct(args: &[Expr]) -> Resolution {
    let [value] = args else { return None };
    fields(&value.ty).and_then(|_| unchanged(args, list_of(DataType::Text)))
}

/// All the fields of some structs. With `replaces`, a later one takes the place of an earlier one of its name.
fn of_structs(args: &[Expr], replaces: bool) -> Resolution {
    let mut all: Vec<Field> = Vec::new();
    for field in args.iter().map(|arg| fields(&arg.ty)).collect::<Option<Vec<_>>>()?.concat() {
        match all.iter().position(|earlier| earlier.name.eq_ignore_ascii_case(&field.name)) {
            Some(at) if replaces => all[at] = field,
            Some(_) => {
                let error = Error::new(Code::InvalidArgument, format!("two fields are named {:?}", field.name));
                return Some(Err(error.with_hint("struct_update replaces a field")));
            }
            None => all.push(field),
        }
    }
    unchanged(args, DataType::Struct(all.into())).filter(|_| !args.is_empty())
}

/// Each field comes from the last argument that has it.
fn combine(call: &Call) -> Result<Vector> {
    let latest = |wanted: &Field| {
        call.args.iter().zip(call.types).rev().find_map(|(arg, ty)| {
            fields(ty)?.iter().position(|field| field.name == wanted.name).map(|at| member(arg, at))
        })
    };
    Ok(Vector::structure(fields(call.ty).unwrap_or_default().iter().filter_map(latest).collect(), call.rows))
}
