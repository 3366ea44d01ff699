//! Making structs, and taking their fields.

use dunnart_vector::{Code, DataType, Error, Result, Value, Vector};

use super::Function;
use super::signature::{Resolution, Signature::Computed};
use crate::Expr;
use crate::call::Call;
use crate::lists::member;

pub(super) static FUNCTIONS: &[Function] =
    &[Function::new("struct_extract", Computed(with_field), struct_extract).cheap()];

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
