//! All the values of each group that are not null, as a list in no promised order.

use dunnart_kernels as kernels;
use dunnart_vector::{Bounds, Buffer, DataType, Ints, Mask, Result, Spans, Storage, Vector, with_width};

use super::{Accumulator, Grouping, argument, joined};
use crate::lists::{DenseLists, member};

/// Values that are given with their groups, and taken out group by group.
pub(super) struct Buckets {
    chunks: Vec<Vector>,
    chunk_bytes: usize,
    len: usize,
    /// The group of each value, but for the first `len - owners.len()`, which are all of group 0.
    owners: Vec<u32>,
    ty: DataType,
}

impl Buckets {
    pub fn new(ty: DataType) -> Self {
        Self { chunks: Vec::new(), chunk_bytes: 0, len: 0, owners: Vec::new(), ty }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&self) -> usize {
        self.chunk_bytes + 4 * self.owners.capacity()
    }

    pub fn add(&mut self, values: &Vector, owners: &[u32]) -> Result<()> {
        if !self.owners.is_empty() || owners.iter().fold(0, |all, owner| all | owner) != 0 {
            self.owners.extend_from_slice(owners);
        }
        if !values.is_empty() {
            let chunk = values.detached()?;
            self.len += chunk.len();
            self.chunk_bytes += chunk.bytes();
            self.chunks.push(chunk);
        }
        Ok(())
    }

    /// Empties the buckets, by a counting sort. Within a group, values keep the order of their coming.
    pub fn take(&mut self, groups: usize) -> Result<(Spans, Vector)> {
        let Self { chunks, len, mut owners, ty, .. } = std::mem::replace(self, Self::new(self.ty.clone()));
        let in_place = len - owners.len();
        let mut lengths = vec![0_u32; groups];
        owners.iter().for_each(|&group| lengths[group as usize] += 1);
        let lengths =
            lengths.iter().enumerate().map(|(group, &own)| own as usize + if group == 0 { in_place } else { 0 });
        let spans = Spans::from_lengths(lengths)?;
        if kernels::ascends(&owners) {
            return Ok((spans, joined(&chunks, &ty)?));
        }
        let mut next = spans.starts().to_vec();
        next[0] = in_place as u32;
        for owner in &mut owners {
            let place = &mut next[*owner as usize];
            (*owner, *place) = (*place, *place + 1);
        }
        owners.splice(0..0, 0..in_place as u32);
        Ok((spans, scattered(chunks, &owners, &ty)?))
    }
}

const CACHED_VALUES: usize = 1 << 17;

/// Row `i` of the chunks goes to `places[i]`.
fn scattered(chunks: Vec<Vector>, places: &[u32], ty: &DataType) -> Result<Vector> {
    fn scatter<T: Copy + Default>(chunks: impl Iterator<Item = Buffer<T>>, mut places: &[u32]) -> Vec<T> {
        let mut values = vec![T::default(); places.len()];
        for chunk in chunks {
            chunk.iter().zip(places).for_each(|(&value, &place)| values[place as usize] = value);
            places = &places[chunk.len()..];
        }
        values
    }
    let (mut nulls, mut start) = (Vec::new(), 0);
    for chunk in &chunks {
        chunk.validity().iter().for_each(|valid| nulls.extend(valid.not().ones().map(|row| places[start + row])));
        start += chunk.len();
    }
    let values: Vector = match (ty, ty.storage()) {
        (_, Storage::Float) => scatter(chunks.into_iter().map(|chunk| chunk.floats()), places).into(),
        (_, Storage::Int) => {
            let chunks: Vec<Ints> = chunks.into_iter().map(|chunk| chunk.ints()).collect();
            let bounds = chunks.iter().map(Ints::bounds).reduce(Bounds::union).unwrap_or_default();
            with_width!(bounds.width(), T => Ints::new(scatter(chunks.into_iter().map(|ints| ints.to::<T>()), places), bounds))
                .into()
        }
        (DataType::Struct(fields), _) => {
            let of_field = |at| chunks.iter().map(|chunk| member(chunk, at)).collect();
            let fields = fields.iter().enumerate().map(|(at, field)| scattered(of_field(at), places, &field.ty));
            Vector::structure(fields.collect::<Result<_>>()?, places.len())
        }
        _ => {
            let mut sources = vec![0; places.len()];
            places.iter().zip(0..).for_each(|(&place, source)| sources[place as usize] = source);
            let values = joined(&chunks, ty)?.take(&sources);
            // While the bytes are in the cache they are put in order too, so that each group's are copied as one.
            return if places.len() <= CACHED_VALUES { Vector::concat(&[&values]) } else { Ok(values) };
        }
    };
    Ok(values.and_valid((!nulls.is_empty()).then(|| Mask::from_positions(&nulls, places.len()).not())))
}

/// The elements of lists that are partial results, and the group of each.
pub(super) fn unnested(grouping: &Grouping, lists: &Vector) -> Result<(Vector, Vec<u32>)> {
    let DenseLists { spans, elements } = DenseLists::new(lists)?;
    let mut owners = Vec::with_capacity(elements.len());
    spans.iter().zip(grouping.slots().iter()).for_each(|(span, &group)| owners.resize(span.end, group));
    Ok((elements, owners))
}

/// The rows that are not null, and the group of each.
pub(super) fn present(grouping: &Grouping, values: &Vector) -> (Vector, Vec<u32>) {
    match values.validity() {
        Some(valid) => (values.filter(valid), kernels::compress(&grouping.slots(), valid.words())),
        None => (values.clone(), grouping.slots().into_owned()),
    }
}

pub(super) struct Collect {
    merges: bool,
    values: Buckets,
}

impl Collect {
    pub fn new(ty: &DataType, merges: bool) -> Self {
        Self { merges, values: Buckets::new(ty.element().expect("the result is a list")) }
    }
}

impl Accumulator for Collect {
    fn update(&mut self, grouping: &Grouping, _: usize, arg: Option<&Vector>) -> Result<()> {
        let arg = argument(arg)?;
        let (values, owners) = if self.merges { unnested(grouping, arg)? } else { present(grouping, arg) };
        self.values.add(&values, &owners)
    }

    fn finish(mut self: Box<Self>, groups: usize) -> Result<Vector> {
        let (spans, values) = self.values.take(groups)?;
        Ok(Vector::list(spans, values))
    }

    fn bytes(&self) -> usize {
        self.values.bytes()
    }
}
