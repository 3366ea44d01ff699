//! What a join matches by, and what it brings.

use std::sync::Arc;

use dunnart_exec::Settings;
use dunnart_expr::{Comparison, Expr, wider_type};
use dunnart_vector::{Batch, Code, DataType, Error, Field, Result, Vector};

use super::AsOf;
use crate::compute::{Computation, column, types_of};
use crate::key_index::KeyIndex;
use crate::{Kind, Table};

pub(super) struct Plan {
    /// The exact keys of each side, and then its stamp.
    pub left: Computation,
    pub right: Computation,
    pub key_types: Arc<[DataType]>,
    pub stamp: Option<Stamp>,
    pub brought: Vec<usize>,
    pub brought_fields: Vec<Field>,
    pub is_right_static: bool,
    /// The left's key columns, for messages.
    left_keys: Vec<(usize, Field)>,
}

pub(super) struct Stamp {
    pub ty: DataType,
    /// Whether the match is the first row after the stamp, and not the last before it.
    pub looks_ahead: bool,
    pub takes_equal: bool,
}

/// The two sides of each pair, in a type that holds both.
pub(super) fn comparable(left: &Table, right: &Table, on: &[(usize, usize)]) -> Result<(Vec<Expr>, Vec<Expr>)> {
    let pair = |&(left_at, right_at): &(usize, usize)| {
        let (a, b) = (&left.fields()[left_at], &right.fields()[right_at]);
        let ty = wider_type(&a.ty, &b.ty).ok_or_else(|| {
            let message = format!("cannot match {:?}, which is {}, with {:?}, which is {}", a.name, a.ty, b.name, b.ty);
            Error::new(Code::TypeMismatch, message).with_hint("convert one of them first")
        })?;
        let sides = [column(left.fields(), left_at), column(right.fields(), right_at)];
        // The wider type of such a pair has only microseconds.
        let needs_nanos = ty == DataType::TimestampTz && sides.iter().any(|side| side.ty == DataType::TimestampNs);
        let in_nanos = |side| Expr::call("make_timestamp_ns", vec![Expr::call("epoch_ns", vec![side])?]);
        let [a, b] = sides.map(|side| if needs_nanos { in_nanos(side) } else { side.cast(&ty) });
        Ok((a?, b?))
    };
    on.iter().map(pair).collect()
}

impl Plan {
    pub fn new(
        left: &Table,
        right: &Table,
        on: &[(usize, usize)],
        stamp: Option<AsOf>,
        brought: &[(Arc<str>, usize)],
    ) -> Result<Self> {
        let pairs: Vec<_> = on.iter().copied().chain(stamp.map(|stamp| (stamp.left, stamp.right))).collect();
        let (left_by, right_by) = comparable(left, right, &pairs)?;
        let [left_by, right_by] =
            [left_by, right_by].map(|by| by.into_iter().map(Expr::ordering_key).collect::<Vec<_>>());
        let types = types_of(&left_by);
        let stamp = stamp.map(|AsOf { comparison, .. }| match comparison {
            Comparison::Eq | Comparison::Ne => {
                Err(Error::new(Code::InvalidArgument, "a stamp is matched by its order"))
            }
            _ => Ok(Stamp {
                ty: types[on.len()].clone(),
                looks_ahead: matches!(comparison, Comparison::Le | Comparison::Lt),
                takes_equal: matches!(comparison, Comparison::Le | Comparison::Ge),
            }),
        });
        let field = |(name, at): &(Arc<str>, usize)| Field::new(Arc::clone(name), right.fields()[*at].ty.clone());
        Ok(Self {
            left: Computation::new(&left_by)?,
            right: Computation::new(&right_by)?,
            key_types: types[..on.len()].into(),
            stamp: stamp.transpose()?,
            brought: brought.iter().map(|(_, at)| *at).collect(),
            brought_fields: brought.iter().map(field).collect(),
            is_right_static: right.kind() == Kind::Static,
            left_keys: on.iter().map(|&(at, _)| (at, left.fields()[at].clone())).collect(),
        })
    }

    /// The number of each row's exact key, and the stamps if there are any. `side` is `left` or `right`.
    pub async fn locate(
        &self,
        settings: &Settings,
        index: &mut KeyIndex,
        side: &Computation,
        rows: &Batch,
    ) -> Result<(Vec<u32>, Option<Vector>)> {
        let mut by = side.run(settings, rows).await?;
        let stamps = self.stamp.as_ref().and_then(|_| by.columns.pop());
        Ok((index.number(settings, &by).await?, stamps))
    }

    /// The error of a natural join in which this left row has several matches.
    pub fn ambiguous(&self, left: &Batch, row: usize) -> Error {
        let shown = |(at, field): &(usize, Field)| {
            format!("{} = {}", field.name, left.columns[*at].value(row).display(&field.ty))
        };
        let key = self.left_keys.iter().map(shown).collect::<Vec<_>>().join(", ");
        let which = if key.is_empty() { String::new() } else { format!(" with {key}") };
        Error::new(Code::TooManyRows, format!("the right table of a natural join has several rows{which}"))
            .with_hint("keep one row for each key, as lastBy does")
    }
}
