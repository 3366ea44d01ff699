//! Reads arbitrary bytes as a file. Each function panics unless they give rows, or an error that names the file.

mod memory;
mod profile;

use std::sync::Arc;

use dunnart_formats::{CsvOptions, JsonOptions, Origin, ParquetTable, PathColumns, open_csv, open_json};
use dunnart_vector::{BlockReader, Budget, Code, Mask, Result, Rows, Table};
use futures::executor::block_on;

use self::memory::{Memory, NAME};
pub use self::profile::profile;

/// Far below what the fuzzer takes for a huge allocation, so that only one that goes round the budget is.
const BUDGET_BYTES: usize = 64 << 20;
/// A few bytes can rightly stand for billions of rows, which would look like a hang.
const MOST_ROWS: usize = 1 << 14;
const RANGE_ROWS: usize = 1024;

/// The first byte of the input chooses the options, and the rest is the file.
struct Choices(u8);

impl Choices {
    fn has(&self, bit: u8) -> bool {
        self.0 >> bit & 1 == 1
    }

    fn batch_rows(&self) -> usize {
        if self.has(0) { 1 } else { 8192 }
    }
}

pub fn csv(input: &[u8]) {
    read_text(input, |origins, choices, budget| {
        let options = CsvOptions {
            ignore_errors: choices.has(1),
            null_padding: choices.has(2),
            comment: choices.has(3).then_some(b'#'),
            ..CsvOptions::default()
        };
        Ok(Box::new(block_on(open_csv(origins, options, &Arc::default(), budget))?.0))
    });
}

pub fn json(input: &[u8]) {
    read_text(input, |origins, choices, budget| {
        let options = JsonOptions {
            ignore_errors: choices.has(1),
            records: choices.has(2).then_some(false),
            map_threshold: choices.has(3).then_some(1),
            ..JsonOptions::default()
        };
        Ok(Box::new(block_on(open_json(origins, options, &Arc::default(), budget))?.0))
    });
}

/// Asks for all that the footer and the page indexes say.
pub fn parquet_footer(input: &[u8]) {
    check(open_parquet(input).and_then(|table| {
        for column in 0..table.fields().len() {
            table.statistics(column);
            for block in 0..table.block_count() {
                table.zone(block, column);
                block_on(table.pages(block, column))?;
            }
        }
        Ok(())
    }));
}

pub fn parquet_pages(input: &[u8]) {
    let budget = Budget::new(BUDGET_BYTES);
    check(open_parquet(input).and_then(|table| {
        let columns: Vec<_> = (0..table.fields().len()).collect();
        (0..table.block_count().min(4)).try_for_each(|block| {
            let mut reader = block_on(table.open(&[block], &columns, &budget))?;
            read_block(&mut *reader, block, table.block_rows(block), &columns)
        })
    }));
}

fn open_parquet(input: &[u8]) -> Result<ParquetTable> {
    ParquetTable::open_in(Memory::store(input), &[NAME], &PathColumns::default())
}

fn read_text(input: &[u8], open: impl Fn(&[Origin], &Choices, &Budget) -> Result<Box<dyn Table>>) {
    let Some((&first, text)) = input.split_first() else { return };
    let (choices, budget) = (Choices(first), Budget::new(BUDGET_BYTES));
    let read = || {
        let table = open(&Origin::list(&Memory::store(text), &[NAME.into()], "")?, &choices, &budget)?;
        let columns: Vec<_> = (0..table.fields().len()).collect();
        let pass = table.pass(&|_| true, &columns, choices.batch_rows(), &budget).expect("text is read by a pass");
        for number in 0..MOST_ROWS {
            let Some(mut chunk) = block_on(pass.open(number))? else { break };
            read_block(&mut *chunk.reader, number, chunk.rows, &columns)?;
        }
        Ok(())
    };
    check(read());
}

/// The ways to choose rows take turns.
fn read_block(reader: &mut dyn BlockReader, block: usize, rows: usize, columns: &[usize]) -> Result<()> {
    for (turn, start) in (0..rows.min(MOST_ROWS)).step_by(RANGE_ROWS).enumerate() {
        let range = start..rows.min(start + RANGE_ROWS);
        let some = Mask::from_fn(range.len(), |row| row % 3 == 0);
        let listed = some.positions();
        for &column in columns {
            let ways =
                [(Rows::All, range.len()), (Rows::Masked(&some), listed.len()), (Rows::Listed(&listed), listed.len())];
            let (chosen, count) = ways[(turn + column) % ways.len()];
            assert_eq!(reader.read(block, column, range.clone(), chosen)?.len(), count);
        }
    }
    Ok(())
}

/// Running out of the budget is a fact about the query, and not about one file.
fn check(outcome: Result<()>) {
    let Err(error) = outcome else { return };
    assert_ne!(error.code, Code::Internal, "{}", error.message);
    let names_file = error.file.as_deref() == Some(NAME) && error.message.contains(NAME);
    assert!(names_file || error.code == Code::OutOfMemory, "the error does not name the file: {}", error.message);
}
