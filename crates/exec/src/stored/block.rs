//! One block of a stored table: its columns in their most compact form, and what was observed of them.

use dunnart_kernels as kernels;
use dunnart_vector::{
    Batch, Budget, Data, Ints, Reservation, Result, Strings, Value, Vector, Zone, float_of_key, with_lanes,
};

use super::dictionary::as_dictionary;
use super::distinct::DistinctSketch;
use crate::key::as_ints;

pub(super) struct Block {
    pub(super) rows: Batch,
    pub(super) facts: Vec<Facts>,
    pub(super) memory: Reservation,
}

pub(super) struct Facts {
    pub(super) zone: Option<Zone>,
    pub(super) nulls: usize,
    pub(super) ascends_strictly: bool,
    pub(super) distinct: DistinctSketch,
}

impl Block {
    pub(super) fn new(batches: &[Batch], budget: &Budget) -> Result<Self> {
        let _copy = budget.reserve("a table in memory", batches.iter().map(Batch::bytes).sum())?;
        let all = Batch::concat(batches)?;
        let rows = Batch::new(all.columns.iter().map(encode).collect::<Result<_>>()?, all.rows);
        let memory = budget.reserve("a table in memory", rows.bytes() + rows.columns.len() * size_of::<Facts>())?;
        Ok(Self { facts: rows.columns.iter().map(Facts::new).collect(), rows, memory })
    }
}

fn encode(column: &Vector) -> Result<Vector> {
    let encoded = match column.entries().data() {
        Data::Int(_) => narrow(column).into(),
        Data::Bytes(_) => match as_dictionary(column)? {
            Some(dictionary) => dictionary,
            None if column.is_flat() => column.clone(),
            None => Strings::concat(&[&column.strings()])?.into(),
        },
        Data::List { .. } | Data::Struct(_) => match column.flatten().data() {
            Data::List { spans, elements } => Vector::list(spans.clone(), encode(elements)?),
            Data::Struct(members) => {
                Vector::structure(members.iter().map(encode).collect::<Result<_>>()?, column.len())
            }
            _ => unreachable!("flattening keeps the storage"),
        },
        _ => column.flatten(),
    };
    Ok(encoded.and_valid(column.validity().cloned()))
}

/// Null slots are moved into the range of the values, so that they do not widen it.
fn narrow(column: &Vector) -> Ints {
    let values = column.ints();
    let Some(valid) = column.validity() else { return values.tightened() };
    let bounds = values.filter(valid).tightened().bounds();
    with_lanes!(values, values => {
        let (min, max) = (kernels::Lane::from_i128(bounds.min), kernels::Lane::from_i128(bounds.max));
        Ints::narrow(kernels::map(values, move |value| value.clamp(min, max)))
    })
}

impl Facts {
    fn new(column: &Vector) -> Self {
        let present = column.without_nulls();
        let nulls = column.len() - present.len();
        let values = present.entries();
        let bounds = match values.data() {
            _ if present.is_empty() => Some(None),
            Data::Int(ints) => Some(Some((Value::Int(ints.bounds().min), Value::Int(ints.bounds().max)))),
            Data::Float(_) => as_ints(values).map(|keys| {
                let float = |key: i128| Value::Float(float_of_key(key as i64));
                Some((float(keys.bounds().min), float(keys.bounds().max)))
            }),
            // Long strings would cost a pass to bound, and rarely lie in order.
            Data::Bytes(strings) if strings.spans.total() <= 24 * column.len() => Some(
                strings
                    .iter()
                    .min()
                    .zip(strings.iter().max())
                    .map(|(min, max)| (Value::Bytes(min.into()), Value::Bytes(max.into()))),
            ),
            _ => None,
        };
        let ascends_strictly = match column.data() {
            Data::Int(ints) => nulls == 0 && with_lanes!(ints, values => kernels::ascends_strictly(values)),
            _ => false,
        };
        let zone = bounds.map(|bounds| Zone { bounds, may_have_nulls: nulls > 0 });
        Self { zone, nulls, ascends_strictly, distinct: DistinctSketch::new(values) }
    }
}
