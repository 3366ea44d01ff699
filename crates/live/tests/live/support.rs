use std::sync::Arc;

use dunnart_exec::Settings;
use dunnart_live::{Aggregate, Graph, Moment, Reduction, Table};
use dunnart_vector::{Batch, Budget, DataType, Field, Value, Vector};
use futures::executor::block_on;

pub type Row = Vec<Value>;

pub fn graph() -> (Graph, Arc<Settings>) {
    let settings = Arc::new(Settings::new(2, Budget::unlimited()));
    (Graph::new(Arc::clone(&settings)), settings)
}

pub fn fields(columns: &[(&str, DataType)]) -> Vec<Field> {
    columns.iter().map(|(name, ty)| Field::new(*name, ty.clone())).collect()
}

pub fn batch(fields: &[Field], rows: &[Row]) -> Batch {
    let column = |(at, field): (usize, &Field)| {
        Vector::from_values(&field.ty, &rows.iter().map(|row| row[at].clone()).collect::<Vec<_>>()).unwrap()
    };
    Batch::new(fields.iter().enumerate().map(column).collect(), rows.len())
}

pub fn rows_of(batch: &Batch) -> Vec<Row> {
    (0..batch.rows).map(|row| batch.columns.iter().map(|column| column.value(row)).collect()).collect()
}

pub fn read(table: &Table) -> Vec<Row> {
    let moment = block_on(Moment::of(std::slice::from_ref(table))).unwrap();
    moment.read(table, 0..usize::MAX).unwrap().iter().flat_map(rows_of).collect()
}

pub fn step(graph: &Graph) {
    block_on(graph.step(0)).unwrap();
}

pub fn named(reductions: &[Reduction]) -> Vec<Aggregate> {
    reductions
        .iter()
        .enumerate()
        .map(|(at, &reduction)| Aggregate { name: format!("r{at}").into(), reduction })
        .collect()
}
