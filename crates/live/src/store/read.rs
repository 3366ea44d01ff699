//! Reading a store: by places, or by keys.

use std::ops::Range;

use dunnart_exec::parts::order_by_target;
use dunnart_vector::{Batch, Mask, Result};
use foldhash::HashMap;

use super::search::Stretch;
use super::{Place, Span, Store};
use crate::rows::{RowKeys, Rows, check_row_count, joined};

/// From this mean length on, spans are copied one by one, and shorter ones segment by segment.
const LONG_SPAN: usize = 128;

/// Segments of which most rows are wanted are joined whole, up to this many rows.
const MOST_JOINED_ROWS: usize = 1 << 22;

/// A way to copy the rows of some spans.
struct Gathering {
    /// A segment and its rows.
    parts: Vec<(usize, Chosen)>,
    /// For each row, where it is among those of the parts. `None` if they are in order.
    order: Option<Vec<u32>>,
}

enum Chosen {
    Range(Range<usize>),
    Listed(Vec<u32>),
}

impl Gathering {
    fn new(store: &Store, spans: &[Span]) -> Result<Self> {
        let len = Store::count(spans);
        check_row_count(len)?;
        if spans.len() <= 2 || len >= LONG_SPAN * spans.len() {
            let parts = spans.iter().map(|span| (span.segment as usize, Chosen::Range(span.rows())));
            return Ok(Self { parts: parts.collect(), order: None });
        }
        // For each segment: its part, and where its rows would start if all were joined.
        let (mut known, mut segments, mut held) = (HashMap::default(), Vec::new(), 0);
        let (mut owners, mut last) = (Vec::with_capacity(spans.len()), (u32::MAX, (0, 0)));
        for span in spans {
            if span.segment != last.0 {
                let fresh = || {
                    let start = held;
                    segments.push(span.segment as usize);
                    held += store.segments[span.segment as usize].rows.len();
                    (segments.len() as u32 - 1, start as u32)
                };
                last = (span.segment, *known.entry(span.segment).or_insert_with(fresh));
            }
            owners.push(last.1);
        }
        let is_dense = segments.len() > 1 && held <= (3 * len).min(MOST_JOINED_ROWS);
        let mut rows = Vec::with_capacity(len);
        for (span, (_, start)) in spans.iter().zip(&owners) {
            let first = span.start + if is_dense { *start } else { 0 };
            rows.extend(first..first + span.len);
        }
        if is_dense {
            let whole = |segment: usize| (segment, Chosen::Range(0..store.segments[segment].rows.len()));
            return Ok(Self { parts: segments.into_iter().map(whole).collect(), order: Some(rows) });
        }
        if let [only] = segments[..] {
            return Ok(Self { parts: vec![(only, Chosen::Listed(rows))], order: None });
        }
        let mut targets = Vec::with_capacity(len);
        spans
            .iter()
            .zip(&owners)
            .for_each(|(span, (part, _))| targets.resize(targets.len() + span.len as usize, *part));
        let (dealt, ranges) = order_by_target(&targets, segments.len());
        let listed = ranges.into_iter().map(|range| Chosen::Listed(dunnart_kernels::gather(&rows, &dealt[range])));
        let parts = segments.into_iter().zip(listed).collect();
        dealt.iter().zip(0..).for_each(|(&row, at)| targets[row as usize] = at);
        Ok(Self { parts, order: Some(targets) })
    }

    /// All columns, unless some are named.
    fn values(&self, store: &Store, columns: Option<&[usize]>) -> Result<Batch> {
        let part = |(segment, chosen): &(usize, Chosen)| {
            let all = &store.segments[*segment].rows.values;
            let projected = columns.map(|columns| all.project(columns));
            match (projected.as_ref().unwrap_or(all), chosen) {
                (values, Chosen::Range(range)) => values.slice(range.clone()),
                (values, Chosen::Listed(rows)) => values.take(rows),
            }
        };
        let values = joined(&self.parts.iter().map(part).collect::<Vec<_>>())?;
        Ok(self.order.as_ref().map(|order| values.take(order)).unwrap_or(values))
    }

    fn keys(&self, store: &Store) -> Result<RowKeys> {
        let part = |(segment, chosen): &(usize, Chosen)| match (&store.segments[*segment].rows.keys, chosen) {
            (keys, Chosen::Range(range)) => keys.slice(range.clone()),
            (keys, Chosen::Listed(rows)) => keys.take(rows),
        };
        let parts: Vec<RowKeys> = self.parts.iter().map(part).collect();
        let keys = RowKeys::stacked(&parts.iter().map(|keys| (&[][..], keys)).collect::<Vec<_>>())?;
        Ok(self.order.as_ref().map(|order| keys.take(order)).unwrap_or(keys))
    }
}

impl Store {
    pub fn spans(&self, places: Range<Place>) -> impl Iterator<Item = Span> {
        let mut next = places.start;
        std::iter::from_fn(move || {
            let place = Some(next).filter(|&place| place < places.end)?;
            let span = self.span(place);
            let is_last = (place.leaf, place.piece) == (places.end.leaf, places.end.piece);
            let span = span.part(place.row..if is_last { places.end.row } else { span.len });
            next = self.advanced(place, span.len);
            Some(span)
        })
    }

    /// The one row at a place.
    #[inline]
    pub fn row(&self, place: Place) -> Span {
        self.span(place).part(place.row..place.row + 1)
    }

    pub fn count(spans: &[Span]) -> usize {
        spans.iter().map(|span| span.len as usize).sum()
    }

    pub fn rows_of(&self, spans: &[Span]) -> Result<Rows> {
        let gathering = Gathering::new(self, spans)?;
        Ok(Rows::new(gathering.keys(self)?, gathering.values(self, None)?))
    }

    pub fn values_of(&self, spans: &[Span]) -> Result<Batch> {
        Gathering::new(self, spans)?.values(self, None)
    }

    pub fn rows(&self, places: Range<Place>) -> Result<Rows> {
        self.rows_of(&self.spans(places).collect::<Vec<_>>())
    }

    pub fn all(&self) -> Result<Rows> {
        self.rows(Place::START..self.end())
    }

    /// The rows in parts, of which the large ones are not copied.
    pub fn parts(&self, places: Range<Place>) -> Result<Vec<Rows>> {
        const LARGE: u32 = 4096;
        let spans: Vec<Span> = self.spans(places).collect();
        let runs = spans.chunk_by(|a, b| a.len < LARGE && b.len < LARGE);
        runs.flat_map(|spans| spans.chunks(4 * LARGE as usize)).map(|spans| self.rows_of(spans)).collect()
    }

    /// The values of rows that it has: of all columns, unless some are named.
    pub fn values_at(&self, keys: &RowKeys, columns: Option<&[usize]>) -> Result<Batch> {
        let span = |Stretch { place, keys }| self.span(place).part(place.row..place.row + keys.len() as u32);
        let spans: Vec<Span> = self.find(keys, true).into_iter().map(span).collect();
        Gathering::new(self, &spans)?.values(self, columns)
    }

    pub fn rows_at(&self, keys: &RowKeys) -> Result<Rows> {
        Ok(Rows::new(keys.clone(), self.values_at(keys, None)?))
    }

    /// Which of the keys, which are in order, it has.
    pub fn has(&self, keys: &RowKeys) -> Mask {
        let mut place = Place::START;
        Mask::from_fn(keys.len(), |row| {
            let key = keys.get(row);
            if self.key(place).is_some_and(|own| own < key) {
                place = self.seek(key, place);
            }
            let is_there = self.key(place) == Some(key);
            if is_there {
                place = self.advanced(place, 1);
            }
            is_there
        })
    }
}
