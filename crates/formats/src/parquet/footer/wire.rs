//! The parts of a footer that we use, as the file states them. Numbers are the field ids of `parquet.thrift`.

use std::ops::Range;

use dunnart_kernels::Malformed;

use crate::parquet::thrift::{Parsed, Thrift};

#[derive(Default)]
pub struct FileMetadata {
    /// The tree of columns, depth first.
    pub schema: Vec<Element>,
    pub groups: Vec<RowGroup>,
    /// For each leaf, whether its statistics are in an order that we know. Old files do not say.
    pub known_orders: Vec<bool>,
    /// The program that wrote the file, and often its version.
    pub writer: String,
}

#[derive(Default)]
pub struct Element {
    pub name: String,
    pub physical: Option<i32>,
    pub length: i32,
    pub optional: bool,
    pub repeated: bool,
    pub children: usize,
    pub annotation: Option<Annotation>,
}

/// What the stored values mean. The older converted types are translated to these logical ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Annotation {
    Text,
    Map,
    List,
    Decimal { precision: i32, scale: i32 },
    Date,
    Time(Unit),
    Timestamp { unit: Unit, instant: bool },
    Integer { bits: i8, signed: bool },
    Null,
    Uuid,
    Float16,
    Interval,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Millis,
    Micros,
    Nanos,
}

#[derive(Debug, Default)]
pub struct RowGroup {
    pub rows: usize,
    /// One for each leaf.
    pub chunks: Vec<Chunk>,
}

#[derive(Debug, Default)]
pub struct Chunk {
    pub codec: u8,
    /// Nulls and empty lists count too.
    pub values: usize,
    pub start: u64,
    pub size: u64,
    pub uncompressed_size: u64,
    /// It is encrypted, or lies in another file.
    pub out_of_reach: bool,
    pub statistics: ChunkStatistics,
    /// The start and length of its offset index and its column index, or zeros.
    pub indexes: [(u64, u32); 2],
}

#[derive(Debug, Default)]
pub struct ChunkStatistics {
    /// Where in the footer the least and greatest value are.
    pub bounds: [Option<Range<u32>>; 2],
    /// The same from old writers, which compared everything as signed.
    pub legacy_bounds: [Option<Range<u32>>; 2],
    pub nulls: Option<i64>,
    pub nans: Option<i64>,
    pub distinct: Option<i64>,
}

pub fn file_metadata(footer: &[u8]) -> Parsed<FileMetadata> {
    let (mut schema, mut groups, mut known_orders, mut writer) = (None, None, Vec::new(), String::new());
    Thrift::new(footer).fields(&mut |thrift, id| {
        match id {
            2 => schema = Some(thrift.list(element)?),
            4 => groups = Some(thrift.list(row_group)?),
            6 => writer = String::from_utf8_lossy(thrift.binary()?).into_owned(),
            7 => known_orders = thrift.list(|thrift| Ok(matches!(variant(thrift)?, 1 | 2)))?,
            _ => {}
        }
        Ok(())
    })?;
    Ok(FileMetadata { schema: schema.ok_or(Malformed)?, groups: groups.ok_or(Malformed)?, known_orders, writer })
}

/// Which member of a union is set.
fn variant(thrift: &mut Thrift) -> Parsed<i64> {
    let mut variant = 0;
    thrift.fields(&mut |_, id| {
        variant = id;
        Ok(())
    })?;
    Ok(variant)
}

fn element(thrift: &mut Thrift) -> Parsed<Element> {
    let mut element = Element::default();
    let (mut name, mut converted, mut scale, mut precision) = (None, None, 0, 0);
    thrift.fields(&mut |thrift, id| {
        match id {
            1 => element.physical = Some(thrift.int()?),
            2 => element.length = thrift.int()?,
            3 => (element.optional, element.repeated) = thrift.int::<u8>().map(|kind| (kind == 1, kind == 2))?,
            4 => name = Some(thrift.binary()?),
            5 => element.children = thrift.int()?,
            6 => converted = Some(thrift.int()?),
            7 => scale = thrift.int()?,
            8 => precision = thrift.int()?,
            10 => thrift.fields(&mut |thrift, id| logical_type(thrift, id).map(|found| element.annotation = found))?,
            _ => {}
        }
        Ok(())
    })?;
    element.name = String::from_utf8_lossy(name.ok_or(Malformed)?).into_owned();
    element.annotation = element.annotation.or(converted.and_then(|id| converted_type(id, precision, scale)));
    Ok(element)
}

/// `None` for one that we do not know, whose values are then read as they are stored.
fn logical_type(thrift: &mut Thrift, id: i64) -> Parsed<Option<Annotation>> {
    // No member that we read has more than two fields.
    let (mut numbers, mut flag, mut unit) = ([0_i32; 2], false, None);
    thrift.fields(&mut |thrift, field| {
        match (id, field) {
            (5, 1 | 2) | (10, 1) => numbers[field as usize - 1] = thrift.int()?,
            (8, 1) | (10, 2) => flag = thrift.bool()?,
            (7 | 8, 2) => {
                let variant = variant(thrift)?;
                unit = (1..).zip([Unit::Millis, Unit::Micros, Unit::Nanos]).find(|(id, _)| *id == variant);
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(Some(match (id, unit) {
        (1 | 4 | 12, _) => Annotation::Text,
        (2, _) => Annotation::Map,
        (3, _) => Annotation::List,
        (5, _) => Annotation::Decimal { scale: numbers[0], precision: numbers[1] },
        (6, _) => Annotation::Date,
        (7, Some((_, unit))) => Annotation::Time(unit),
        (8, Some((_, unit))) => Annotation::Timestamp { unit, instant: flag },
        (10, _) => Annotation::Integer { bits: numbers[0] as i8, signed: flag },
        (11, _) => Annotation::Null,
        (14, _) => Annotation::Uuid,
        (15, _) => Annotation::Float16,
        _ => return Ok(None),
    }))
}

fn converted_type(id: i32, precision: i32, scale: i32) -> Option<Annotation> {
    Some(match id {
        0 | 4 | 19 => Annotation::Text,
        1 | 2 => Annotation::Map,
        3 => Annotation::List,
        5 => Annotation::Decimal { precision, scale },
        6 => Annotation::Date,
        7 => Annotation::Time(Unit::Millis),
        8 => Annotation::Time(Unit::Micros),
        9 => Annotation::Timestamp { unit: Unit::Millis, instant: false },
        10 => Annotation::Timestamp { unit: Unit::Micros, instant: false },
        11..=14 => Annotation::Integer { bits: 8 << (id - 11), signed: false },
        15..=18 => Annotation::Integer { bits: 8 << (id - 15), signed: true },
        21 => Annotation::Interval,
        _ => return None,
    })
}

fn row_group(thrift: &mut Thrift) -> Parsed<RowGroup> {
    let (mut chunks, mut rows) = (Vec::new(), None);
    thrift.fields(&mut |thrift, id| {
        match id {
            1 => chunks = thrift.list(column_chunk)?,
            3 => rows = Some(thrift.int()?),
            _ => {}
        }
        Ok(())
    })?;
    chunks.shrink_to_fit();
    Ok(RowGroup { rows: rows.ok_or(Malformed)?, chunks })
}

fn column_chunk(thrift: &mut Thrift) -> Parsed<Chunk> {
    let (mut chunk, mut out_of_reach, mut indexes) = (None, false, [(0, 0); 2]);
    thrift.fields(&mut |thrift, id| {
        match id {
            1 => out_of_reach |= !thrift.binary()?.is_empty(),
            3 => chunk = Some(column_metadata(thrift)?),
            4 | 6 => indexes[usize::from(id == 6)].0 = thrift.int::<i64>()? as u64,
            5 | 7 => indexes[usize::from(id == 7)].1 = thrift.int::<i64>()? as u32,
            8 => out_of_reach = true,
            _ => {}
        }
        Ok(())
    })?;
    Ok(Chunk { out_of_reach, indexes, ..chunk.ok_or(Malformed)? })
}

fn column_metadata(thrift: &mut Thrift) -> Parsed<Chunk> {
    let (mut chunk, mut offsets) = (Chunk::default(), [0_i64; 2]);
    thrift.fields(&mut |thrift, id| {
        match id {
            4 => chunk.codec = thrift.int()?,
            5 => chunk.values = thrift.int()?,
            6 => chunk.uncompressed_size = thrift.int()?,
            7 => chunk.size = thrift.int()?,
            9 => offsets[0] = thrift.int()?,
            11 => offsets[1] = thrift.int()?,
            12 => chunk.statistics = statistics(thrift)?,
            _ => {}
        }
        Ok(())
    })?;
    // Some writers give zero as the offset of a dictionary that there is not.
    chunk.start = offsets.into_iter().filter(|&offset| offset > 0).min().unwrap_or(0) as u64;
    Ok(chunk)
}

fn statistics(thrift: &mut Thrift) -> Parsed<ChunkStatistics> {
    let mut statistics = ChunkStatistics::default();
    let place = |thrift: &mut Thrift| {
        let length = thrift.binary()?.len();
        Ok(Some((thrift.position() - length) as u32..thrift.position() as u32))
    };
    thrift.fields(&mut |thrift, id| {
        match id {
            1 => statistics.legacy_bounds[1] = place(thrift)?,
            2 => statistics.legacy_bounds[0] = place(thrift)?,
            3 => statistics.nulls = Some(thrift.int()?),
            4 => statistics.distinct = Some(thrift.int()?),
            5 => statistics.bounds[1] = place(thrift)?,
            6 => statistics.bounds[0] = place(thrift)?,
            9 => statistics.nans = Some(thrift.int()?),
            _ => {}
        }
        Ok(())
    })?;
    Ok(statistics)
}
