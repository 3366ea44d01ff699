//! One table from files whose columns differ: they are matched by name, and each gets a type that holds them all.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use dunnart_vector::calendar::{MICROS_PER_DAY, NANOS_PER_DAY};
use dunnart_vector::{Code, Data, DataType, Error, Field, Ints, Result, Vector, with_lanes};

/// The columns of several files together.
pub struct Union {
    pub fields: Arc<[Field]>,
    /// Where each file has each of them. `None` if it has just those.
    pub places: Vec<Option<Vec<Option<usize>>>>,
}

impl Union {
    /// Of the columns of one or more files, each with its path.
    pub fn of(files: &[(&Arc<[Field]>, &str)]) -> Result<Self> {
        let schemas = in_one_case(files.iter().map(|(fields, _)| Arc::clone(fields)).collect());
        let mut fields = Arc::clone(&schemas[0]);
        for (own, (_, path)) in schemas.iter().zip(files) {
            if *own != fields {
                let mut merged = fields.to_vec();
                merge_fields(&mut merged, own, path)?;
                fields = merged.into();
            }
        }
        // A name may come twice, and so does not always tell a place.
        let places = schemas.iter().map(|own| (*own != fields).then(|| places(own, &fields))).collect();
        Ok(Self { fields, places })
    }
}

/// Spells each name as the first file that has it does, unless some file tells two columns apart by case alone.
fn in_one_case(schemas: Vec<Arc<[Field]>>) -> Vec<Arc<[Field]>> {
    let has_twins = |fields: &Arc<[Field]>| {
        fields.iter().map(|field| field.name.to_lowercase()).collect::<HashSet<_>>().len() < fields.len()
    };
    if schemas.iter().all(|fields| *fields == schemas[0]) || schemas.iter().any(has_twins) {
        return schemas;
    }
    let mut spellings = HashMap::new();
    let mut respelt = |Field { name, ty }: &Field| {
        Field::new(Arc::clone(spellings.entry(name.to_lowercase()).or_insert_with(|| Arc::clone(name))), ty.clone())
    };
    schemas.iter().map(|fields| fields.iter().map(&mut respelt).collect()).collect()
}

/// Adds the columns of the file at `path` to those of the files before it.
fn merge_fields(merged: &mut Vec<Field>, fields: &[Field], path: &str) -> Result<()> {
    merge(merged, fields).map_err(|(before, field)| {
        let Field { name, ty } = field;
        let message = format!("column {name:?} is {ty} in {path:?}, but {before} in the files before it");
        Error::new(Code::TypeMismatch, message).with_hint("read the files separately, and cast").in_file(path)
    })
}

/// Fails with the type so far and the field that does not go with it.
fn merge<'a>(merged: &mut Vec<Field>, fields: &'a [Field]) -> Result<(), (DataType, &'a Field)> {
    let places = places(merged, fields);
    for (field, place) in fields.iter().zip(places) {
        match place {
            Some(at) => merged[at].ty = wider(&merged[at].ty, &field.ty).ok_or((merged[at].ty.clone(), field))?,
            None => merged.push(field.clone()),
        }
    }
    Ok(())
}

/// Where among `fields` each of the `wanted` is.
pub fn places(fields: &[Field], wanted: &[Field]) -> Vec<Option<usize>> {
    let places: HashMap<&str, usize> = fields.iter().enumerate().map(|(at, field)| (&*field.name, at)).collect();
    wanted.iter().map(|field| places.get(&*field.name).copied()).collect()
}

/// The digits before and after the point that an integer or decimal type needs.
fn digits(ty: &DataType) -> Option<(u8, u8)> {
    match *ty {
        DataType::Decimal { precision, scale } => Some((precision - scale, scale)),
        _ if ty.is_integer() => Some((ty.bounds()?.max.ilog10() as u8 + 1, 0)),
        _ => None,
    }
}

fn wider(a: &DataType, b: &DataType) -> Option<DataType> {
    use DataType::*;
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (Null, other) | (other, Null) => other.clone(),
        _ if a.is_integer() && b.is_integer() => {
            let both = a.bounds()?.union(b.bounds()?);
            let holds = |ty: &DataType| ty.bounds().is_some_and(|range| range.contains(both));
            [a.clone(), b.clone(), Int16, Int32, Int64, Int128].into_iter().find(holds)?
        }
        _ if a.is_numeric() && b.is_numeric() => match (digits(a), digits(b)) {
            (Some(a), Some(b)) => {
                let (precision, scale) = (a.0.max(b.0) + a.1.max(b.1), a.1.max(b.1));
                (precision <= DataType::MAX_PRECISION).then_some(Decimal { precision, scale })?
            }
            _ => Float64,
        },
        (Date, Timestamp) | (Timestamp, Date) => Timestamp,
        (Date | Timestamp | TimestampTz, TimestampNs) | (TimestampNs, Date | Timestamp | TimestampTz) => TimestampNs,
        (List(a), List(b)) => List(Arc::new(wider(a, b)?)),
        (Map(a_key, a), Map(b_key, b)) => Map(Arc::new(wider(a_key, b_key)?), Arc::new(wider(a, b)?)),
        (Struct(a), Struct(b)) => {
            let mut merged = a.to_vec();
            merge(&mut merged, b).ok()?;
            Struct(merged.into())
        }
        _ => return None,
    })
}

/// How many of the type's stored units make a whole number, or a day.
fn units(ty: &DataType) -> i128 {
    match ty {
        DataType::Decimal { scale, .. } => 10_i128.pow((*scale).into()),
        DataType::Timestamp | DataType::TimestampTz => MICROS_PER_DAY.into(),
        DataType::TimestampNs => NANOS_PER_DAY.into(),
        _ => 1,
    }
}

/// Values of the type `from` as values of `to`, which a [`Union`] chose for it.
pub fn widen(vector: Vector, from: &DataType, to: &DataType) -> Result<Vector> {
    if from == to {
        return Ok(vector);
    }
    if *from == DataType::Null || vector.validity().is_some_and(|valid| !valid.any()) {
        return Ok(Vector::nulls(to, vector.len()));
    }
    let widened = match (vector.flatten().data(), from, to) {
        (Data::Int(values), ..) if to.is_float() => {
            let units = units(from) as f64;
            with_lanes!(values, values => values.iter().map(|&value| value as f64 / units).collect::<Vec<_>>()).into()
        }
        (Data::Int(values), ..) if units(from) != units(to) => {
            let factor = units(to) / units(from);
            let scaled = Ints::narrow(dunnart_kernels::map(&values.to::<i128>(), |value| value * factor));
            if !to.bounds().is_some_and(|range| range.contains(scaled.bounds())) {
                return Err(Error::new(Code::Overflow, format!("a {from} does not fit the {to} of the other files")));
            }
            scaled.into()
        }
        (Data::List { spans, elements }, ..) => {
            let (from, to) = from.element().zip(to.element()).expect("lists widen only to lists");
            Vector::list(spans.clone(), widen((**elements).clone(), &from, &to)?)
        }
        (Data::Struct(members), DataType::Struct(from), DataType::Struct(to)) => {
            let members = places(from, to).into_iter().zip(to.iter()).map(|(place, field)| match place {
                Some(at) => widen(members[at].clone(), &from[at].ty, &field.ty),
                None => Ok(Vector::nulls(&field.ty, vector.len())),
            });
            Vector::structure(members.collect::<Result<_>>()?, vector.len())
        }
        _ => return Ok(vector),
    };
    Ok(widened.and_valid(vector.validity().cloned()))
}
