//! What tables hold, as the budget sees it.

use dunnart_expr::Comparison;
use dunnart_live::{AsOf, Reduction, Retention, Table};
use dunnart_vector::{Code, DataType, Field, Value};

use crate::support::{Row, batch, fields, graph, named, read, step};

fn schema() -> Vec<Field> {
    fields(&[("n", DataType::Int64), ("name", DataType::Text)])
}

/// No two have the same number or name.
fn rows(numbers: std::ops::Range<i128>) -> Vec<Row> {
    numbers.map(|n| vec![Value::Int(n), Value::text(&format!("name {n}"))]).collect()
}

#[test]
fn keys_that_have_left_are_forgotten() {
    const ROWS: i128 = 1000;
    let (graph, settings) = graph();
    let (ring, keyed) =
        (graph.feed(schema(), Retention::Ring(1500)).unwrap(), graph.keyed_feed(schema(), vec![1]).unwrap());
    let fixed = Table::from_batches(&settings, schema(), vec![batch(&schema(), &rows(59_999..60_000))]).unwrap();
    let (stamp, brought) = (AsOf { left: 0, right: 0, comparison: Comparison::Ge }, [("found".into(), 0)]);
    let tables = [
        ring.table().aggregate(&[1], &named(&[Reduction::Max(0), Reduction::Sum(0)])).unwrap(),
        ring.table().as_of_join(keyed.table(), &[(1, 1)], stamp, &brought).unwrap(),
        ring.table().natural_join(&fixed, &[(1, 1)], &brought).unwrap(),
    ];
    let mut used = Vec::new();
    for cycle in 0..60 {
        let new = batch(&schema(), &rows(cycle * ROWS..(cycle + 1) * ROWS));
        ring.add(new.clone()).unwrap();
        keyed.add(new).unwrap();
        keyed.delete(batch(&schema(), &rows((cycle - 1) * ROWS..cycle * ROWS)).project(&[1])).unwrap();
        step(&graph);
        used.push(settings.budget.used());
    }
    let [early, late] = [&used[..20], &used[40..]].map(|used| used.iter().max().unwrap());
    assert!(*late <= early * 5 / 4, "{used:?}");

    let last = rows(58_500..60_000);
    let found_from = |first: i128| -> Vec<Row> {
        let found = |row: &Row| if row[0] >= Value::Int(first) { row[0].clone() } else { Value::Null };
        last.iter().map(|row| vec![row[0].clone(), row[1].clone(), found(row)]).collect()
    };
    let groups: Vec<Row> = last.iter().map(|row| vec![row[1].clone(), row[0].clone(), row[0].clone()]).collect();
    assert_eq!(tables.each_ref().map(read), [groups, found_from(59_000), found_from(59_999)]);
    assert_eq!(read(keyed.table()), rows(59_000..60_000));
}

#[test]
fn dropped_tables_give_back_all_memory() {
    let (graph, settings) = graph();
    let feed = graph.feed(schema(), Retention::All).unwrap();
    let parts = feed.table().partition_by(&[1], false).unwrap();
    let stand_in = parts.stand_in();
    let merged = parts.transform(&stand_in, &stand_in.head(1).unwrap()).unwrap().merge().unwrap();
    feed.add(batch(&schema(), &rows(0..100))).unwrap();
    drop((parts, stand_in));
    step(&graph);
    assert_eq!(read(&merged), rows(0..100));
    drop((feed, merged));
    assert_eq!(settings.budget.used(), 0);
}

#[test]
fn a_table_past_the_budget_fails_alone() {
    let (graph, settings) = graph();
    let feed = graph.feed(schema(), Retention::All).unwrap();
    feed.add(batch(&schema(), &rows(0..10_000))).unwrap();
    step(&graph);
    settings.budget.set_limit(settings.budget.used() + 10_000);
    let copy = feed.table().tail(9000).unwrap();
    let (above, beside) = (copy.head(1).unwrap(), feed.table().tail(1).unwrap());
    feed.add(batch(&schema(), &rows(10_000..10_001))).unwrap();
    step(&graph);
    assert_eq!([copy, above].map(|table| table.failure().map(|error| error.code)), [Some(Code::OutOfMemory); 2]);
    assert_eq!(read(&beside), rows(10_000..10_001));
}
