//! Gives rows new keys, which put them in the order of some values. Ties stay in the order of the old keys.

use std::sync::Arc;

use dunnart_exec::parts::{Direction, order_by_target};
use dunnart_exec::{Execution, Settings};
use dunnart_kernels as kernels;
use dunnart_vector::{
    Batch, Bounds, Data, DataType, Ints, Mask, Result, Spans, Storage, Strings, StringsBuilder, Value, Vector, Width,
    float_key, with_lanes,
};

use super::RowKeys;

#[derive(Clone)]
pub(crate) struct Ordering {
    columns: Arc<[(DataType, Direction)]>,
    /// A byte between the values and the old key, which orders the ties of two tables that are searched together.
    tag: Option<u8>,
    /// Whether everything is the other way round, ties too.
    is_reversed: bool,
}

pub(crate) struct Arranged {
    /// For each new key, the position that its row had.
    pub positions: Vec<u32>,
    pub keys: RowKeys,
}

impl Ordering {
    /// How many bytes of a [grouped](Self::grouped) key are the group's.
    pub const GROUP_BYTES: usize = 1 + size_of::<i32>();

    pub fn new(columns: impl IntoIterator<Item = (DataType, Direction)>) -> Self {
        Self { columns: columns.into_iter().collect(), tag: None, is_reversed: false }
    }

    /// By the number of a group, and then by at most one value.
    pub fn grouped(value: Option<(DataType, Direction)>) -> Self {
        Self::new([(DataType::Int32, Direction::default())].into_iter().chain(value))
    }

    pub fn tagged(self, tag: u8) -> Self {
        Self { tag: Some(tag), ..self }
    }

    pub fn reversed(self, is_reversed: bool) -> Self {
        Self { is_reversed, ..self }
    }

    /// The positions of the rows that have these values, in order.
    pub async fn positions(&self, settings: &Settings, values: &Batch) -> Result<Vec<u32>> {
        let directions: Vec<Direction> = self.columns.iter().map(|(_, direction)| *direction).collect();
        let mut positions = sorted_positions(settings, values, &directions).await?;
        if self.is_reversed {
            positions.reverse();
        }
        Ok(positions)
    }

    pub async fn arrange(&self, settings: &Settings, values: &Batch, old: &RowKeys) -> Result<Arranged> {
        let positions = self.positions(settings, values).await?;
        let old = old.take(&positions);
        let mut parts = self.parts(&values.take(&positions))?;
        parts.extend(self.tag.map(Part::Byte));
        parts.extend(old.prefixes().map(|prefixes| Part::Bytes(prefixes.clone(), 0)));
        let prefixes = self.written(&parts, positions.len())?;
        let numbered = if self.is_reversed { RowKeys::listed(kernels::map(&old.numbers(), |at| !at)) } else { old };
        Ok(Arranged { positions, keys: numbered.under(prefixes) })
    }

    /// What the keys of rows start with whose first columns have these values.
    pub fn prefixes(&self, values: &Batch) -> Result<Strings> {
        self.written(&self.parts(values)?, values.rows)
    }

    /// The keys that rows had before they were arranged, given how long their prefixes were.
    pub fn old_keys(&self, keys: &RowKeys, lengths: &[u32]) -> Result<RowKeys> {
        let flip = if self.is_reversed { u64::MAX } else { 0 };
        let mut prefixes = StringsBuilder::with_capacity(keys.len(), 0);
        for (key, &length) in keys.iter().zip(lengths) {
            let own = &key.prefix[key.prefix.len() - length as usize..];
            prefixes.push_with(|bytes| bytes.extend(own.iter().map(|byte| byte ^ flip as u8)));
        }
        Ok(RowKeys::listed(kernels::map(&keys.numbers(), move |number| number ^ flip)).under(prefixes.finish()?))
    }

    fn parts(&self, values: &Batch) -> Result<Vec<Part>> {
        values.columns.iter().zip(self.columns.iter()).map(|(column, (ty, way))| Part::new(column, ty, *way)).collect()
    }

    fn written(&self, parts: &[Part], rows: usize) -> Result<Strings> {
        let mut lengths = vec![parts.iter().map(Part::fixed_len).sum::<usize>(); rows];
        for part in parts {
            if let Part::Bytes(strings, _) = part {
                lengths.iter_mut().zip(strings.spans.iter()).for_each(|(length, span)| *length += span.len());
            }
        }
        let spans = Spans::from_lengths(lengths)?;
        let (mut bytes, mut cursors) = (vec![0; spans.total()], spans.starts().to_vec());
        parts.iter().for_each(|part| part.write(&mut bytes, &mut cursors));
        if self.is_reversed {
            bytes.iter_mut().for_each(|byte| *byte = !*byte);
        }
        Ok(Strings::new(spans, bytes))
    }
}

/// A stable sort by all the columns.
pub(crate) async fn sorted_positions(settings: &Settings, values: &Batch, ways: &[Direction]) -> Result<Vec<u32>> {
    if ways.iter().all(|way| !way.descending) && values.columns.iter().all(ascends) {
        return Ok((0..values.rows as u32).collect());
    }
    // Rows mostly arrive in the order of their times, so it is enough to deal them to their groups.
    if let [first, later @ ..] = &values.columns[..]
        && let (Data::Int(groups), None) = (first.data(), first.validity())
        && Bounds::new(0, 4 * values.rows as i128).contains(groups.bounds())
        && ways.iter().all(|way| !way.descending)
        && later.iter().all(ascends)
    {
        return Ok(order_by_target(&groups.to_positions(), groups.bounds().max as usize + 1).0);
    }
    let keys: Vec<_> = ways.iter().copied().enumerate().collect();
    Execution::new(settings.clone()).sorted_rows(values, &keys).await
}

fn ascends(column: &Vector) -> bool {
    let keys = column.order_keys().filter(|_| column.validity().is_none());
    keys.is_some_and(|keys| with_lanes!(keys, keys => kernels::ascends(keys)))
}

/// The bytes that each row gets for one column. Those of a value start with whether it is null.
enum Part {
    Byte(u8),
    Number {
        values: Ints,
        width: Width,
        validity: Option<Mask>,
        direction: Direction,
    },
    /// With the bits to flip.
    Bytes(Strings, u8),
}

impl Part {
    fn new(column: &Vector, ty: &DataType, direction: Direction) -> Result<Self> {
        if let Some(values) = column.order_keys() {
            let width = ty.bounds().map_or(Width::I64, |bounds| bounds.width().max(Width::I32));
            return Ok(Self::Number { values, width, validity: column.validity().cloned(), direction });
        }
        let texts = (ty.storage() == Storage::Bytes).then(|| column.strings());
        let mut strings = StringsBuilder::with_capacity(column.len(), 0);
        for row in 0..column.len() {
            let is_valid = column.is_valid(row);
            strings.push_with(|bytes| {
                bytes.push(null_flag(is_valid, direction));
                match &texts {
                    _ if !is_valid => {}
                    Some(texts) => write_text(texts.get(row), bytes),
                    None => write_value(&column.value(row), bytes),
                }
            });
        }
        Ok(Self::Bytes(strings.finish()?, flip_of(direction)))
    }

    fn fixed_len(&self) -> usize {
        match self {
            Self::Byte(_) => 1,
            Self::Number { width, .. } => 1 + width.bytes(),
            Self::Bytes(..) => 0,
        }
    }

    fn write(&self, bytes: &mut [u8], cursors: &mut [u32]) {
        macro_rules! numbers {
            ($int:ty, $values:expr, $validity:expr, $direction:expr) => {{
                let flip = <$int>::MIN ^ -<$int>::from($direction.descending);
                let flags = [false, true].map(|is_valid| null_flag(is_valid, *$direction) ^ flip_of(*$direction));
                for (row, (cursor, value)) in cursors.iter_mut().zip($values.to::<$int>().iter()).enumerate() {
                    let is_valid = $validity.as_ref().is_none_or(|valid| valid.get(row));
                    let target = &mut bytes[*cursor as usize..][..1 + size_of::<$int>()];
                    target[0] = flags[usize::from(is_valid)];
                    target[1..].copy_from_slice(&if is_valid { value ^ flip } else { 0 }.to_be_bytes());
                    *cursor += target.len() as u32;
                }
            }};
        }
        match self {
            Self::Byte(byte) => cursors.iter_mut().for_each(|cursor| {
                bytes[*cursor as usize] = *byte;
                *cursor += 1;
            }),
            Self::Number { values, width: Width::I128, validity, direction } => {
                numbers!(i128, values, validity, direction)
            }
            Self::Number { values, width: Width::I64, validity, direction } => {
                numbers!(i64, values, validity, direction)
            }
            Self::Number { values, validity, direction, .. } => numbers!(i32, values, validity, direction),
            Self::Bytes(strings, flip) => cursors.iter_mut().zip(strings.iter()).for_each(|(cursor, own)| {
                bytes[*cursor as usize..].iter_mut().zip(own).for_each(|(target, byte)| *target = byte ^ flip);
                *cursor += own.len() as u32;
            }),
        }
    }
}

fn flip_of(direction: Direction) -> u8 {
    if direction.descending { u8::MAX } else { 0 }
}

/// As it must be before it is flipped with the value.
fn null_flag(is_valid: bool, direction: Direction) -> u8 {
    u8::from(is_valid == direction.nulls_first) ^ flip_of(direction)
}

/// Two zeros end the text, and a zero within it is followed by a one.
fn write_text(text: &[u8], out: &mut Vec<u8>) {
    for part in text.split_inclusive(|&byte| byte == 0) {
        out.extend_from_slice(part);
        out.extend(part.ends_with(&[0]).then_some(1));
    }
    out.extend([0, 0]);
}

/// Within a nested value, nulls come last.
fn write_value(value: &Value, out: &mut Vec<u8>) {
    out.push(1 + u8::from(value.is_null()));
    match value {
        Value::Null => {}
        Value::Bool(value) => out.push((*value).into()),
        Value::Int(value) => out.extend((value ^ i128::MIN).to_be_bytes()),
        Value::Float(value) => out.extend((float_key(*value) ^ i64::MIN).to_be_bytes()),
        Value::Bytes(text) => write_text(text, out),
        Value::List(members) | Value::Struct(members) => {
            members.iter().for_each(|member| write_value(member, out));
            out.push(0);
        }
    }
}
