//! Random data, scratch folders, and ways to read a table.

pub mod craft;
pub mod polars;

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dunnart_formats::ParquetTable;
use dunnart_vector::{BlockReader, Bounds, Budget, DataType, Mask, Result, Rows, Storage, Table, Value, Vector, Zone};

pub struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 ^ self.0 >> 29).wrapping_mul(0xd6e8_feb8_6659_fd93).rotate_left(32)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.next() as usize % limit
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// `nulls` is a percentage, at every depth. Integers have at most `bits` bits.
    pub fn value(&mut self, ty: &DataType, nulls: usize, bits: usize) -> Value {
        if self.below(100) < nulls {
            return Value::Null;
        }
        match (ty, ty.storage()) {
            (DataType::Struct(fields), _) => {
                Value::Struct(fields.iter().map(|field| self.value(&field.ty, nulls, bits)).collect())
            }
            (DataType::List(element), _) => {
                Value::List((0..self.below(4)).map(|_| self.value(element, nulls, bits)).collect())
            }
            (DataType::Text, _) => {
                let length = if self.below(500) == 0 { 150 } else { self.below(12) };
                Value::text(&(0..length).map(|_| self.pick(&['a', 'b', ' ', 'z', 'é', '語'])).collect::<String>())
            }
            (_, Storage::Bytes) => Value::Bytes((0..self.below(9)).map(|_| self.next() as u8).collect()),
            (_, Storage::Bool) => Value::Bool(self.below(3) == 0),
            (_, Storage::Float) => Value::Float(f64::from(self.next() as i32 as f32 / 8.0)),
            _ => {
                let Bounds { min, max } = ty.bounds().unwrap();
                Value::Int(((i128::from(self.next()) << 64 | i128::from(self.next())) >> (128 - bits)).clamp(min, max))
            }
        }
    }

    /// Values from a pool of random size, in runs of random length.
    pub fn column(&mut self, ty: &DataType, nulls: usize, rows: usize) -> Vec<Value> {
        let (bits, distinct) = (self.pick(&[3, 8, 9, 17, 33, 65, 128]), self.pick(&[1, 2, 30, 200, 3000]));
        let pool: Vec<_> = (0..distinct).map(|_| self.value(ty, nulls, bits)).collect();
        let mut values = Vec::new();
        while values.len() < rows {
            let run = if self.below(40) == 0 { self.below(100) } else { 1 };
            values.extend(std::iter::repeat_n(self.pick(&pool), run));
        }
        values.truncate(rows);
        values
    }
}

/// A folder that is removed when it is dropped.
pub struct Folder(PathBuf);

impl Folder {
    pub fn new() -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let path = std::env::temp_dir().join(format!("dunnart-{}-{}", std::process::id(), MADE.fetch_add(1, Relaxed)));
        std::fs::create_dir_all(&path).unwrap();
        Self(path)
    }

    pub fn path(&self, name: &str) -> String {
        self.0.join(name).to_str().unwrap().into()
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> String {
        std::fs::create_dir_all(self.0.join(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    pub fn table(&self, bytes: &[u8]) -> Result<ParquetTable> {
        ParquetTable::open(&[self.write("table.parquet", bytes)])
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        std::fs::remove_dir_all(&self.0).unwrap();
    }
}

pub fn holds(zone: &Zone, values: &[Value]) -> bool {
    values.iter().all(|value| match &zone.bounds {
        _ if value.is_null() => zone.may_have_nulls,
        bounds => bounds.as_ref().is_some_and(|(min, max)| min <= value && value <= max),
    })
}

pub fn ints(values: impl IntoIterator<Item = i128>) -> Vec<Value> {
    values.into_iter().map(Value::Int).collect()
}

pub fn texts(values: &[&str]) -> Vec<Value> {
    values.iter().map(|text| Value::text(text)).collect()
}

pub fn reader(table: &dyn Table, budget: &Budget) -> Box<dyn BlockReader> {
    let (blocks, columns) = (Vec::from_iter(0..table.block_count()), Vec::from_iter(0..table.fields().len()));
    futures::executor::block_on(table.open(&blocks, &columns, budget)).unwrap()
}

/// The values, once it is seen that they keep the promises of a vector.
pub fn checked_values(vector: &Vector) -> Vec<Value> {
    if let dunnart_vector::Data::Int(ints) = vector.data() {
        assert!((0..ints.len()).all(|row| (ints.bounds().min..=ints.bounds().max).contains(&ints.get(row))));
    }
    vector.values().collect()
}

pub fn read_column(table: &dyn Table, column: usize) -> Result<Vec<Value>> {
    let (mut reader, mut values) = (reader(table, &Budget::new(64 << 20)), Vec::new());
    for block in 0..table.block_count() {
        for start in (0..table.block_rows(block)).step_by(1024) {
            let range = start..table.block_rows(block).min(start + 1024);
            values.extend(checked_values(&reader.read(block, column, range, Rows::All)?));
        }
    }
    Ok(values)
}

/// Walks the table as a scan might, and gives each row that it read: its position, and its value in `column`.
pub fn read_some(table: &ParquetTable, column: usize, random: &mut Random) -> Result<Vec<(usize, Value)>> {
    let (mut reader, mut found, mut first) = (reader(table, &Budget::new(64 << 20)), Vec::new(), 0);
    for block in 0..table.block_count() {
        let mut start = 0;
        while start < table.block_rows(block) {
            let range = start..table.block_rows(block).min(start + 64 * random.pick(&[1, 2, 5, 20]));
            let share = random.pick(&[1, 5, 100, 500, 990]);
            let keep = Mask::from_fn(range.len(), |_| random.below(1000) < share);
            let positions = keep.positions();
            if let Some(rows) =
                random.pick(&[Some(Rows::All), Some(Rows::Masked(&keep)), Some(Rows::Listed(&positions)), None])
            {
                let wanted: Vec<_> = (0..range.len()).filter(|&at| matches!(rows, Rows::All) || keep.get(at)).collect();
                let values = checked_values(&reader.read(block, column, range.clone(), rows)?);
                assert_eq!(values.len(), wanted.len());
                found.extend(wanted.into_iter().map(|at| first + start + at).zip(values));
            }
            start = range.end;
        }
        first += table.block_rows(block);
    }
    Ok(found)
}
