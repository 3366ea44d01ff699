//! Long chains work. Whatever else is deep, or grows exponentially, is refused.

use dunnart_plan::Plan;
use dunnart_vector::Code;
use serde_json::{Value as Json, json};

use crate::world::World;

fn chain(terms: usize, term: impl Fn(usize) -> String, separator: &str) -> String {
    (0..terms).map(term).collect::<Vec<_>>().join(separator)
}

fn nest(levels: usize, open: &str, core: &str, close: &str) -> String {
    format!("{}{core}{}", open.repeat(levels), close.repeat(levels))
}

#[test]
fn a_long_chain_of_or_is_one_expression_in_order() {
    let text = format!("from t where {}", chain(5000, |i| format!("id = {i}"), " or "));
    let Plan::Filter { predicate, .. } = World::new().sql(&text).unwrap().plan else { panic!("not a filter") };
    let compared = predicate[0].args.iter().map(|test| test.args[1].as_literal().unwrap().as_int().unwrap());
    assert!(compared.eq(0..5000));
}

#[test]
fn a_long_chain_of_unions_is_one_node() {
    let query = World::new().sql(&chain(5000, |i| format!("select {i}"), " union all ")).unwrap();
    assert!(matches!(query.plan, Plan::Union { inputs, .. } if inputs.len() == 5000));
}

fn shapes(levels: usize) -> [String; 18] {
    [
        format!("select {} from t", chain(levels, |_| "id".into(), " + ")),
        format!("select {}", nest(levels, "(", "1", ")")),
        format!("select {} from t", nest(levels, "abs(", "id", ")")),
        format!("select {}", nest(levels, "not ", "true", "")),
        format!("select {} from t", nest(levels, "- ", "id", "")),
        format!("select {}", nest(levels, "case when true then ", "1", " end")),
        format!("select {}", nest(levels, "(select ", "1", ")")),
        format!("select null::int{}", "[]".repeat(levels / 10)),
        format!("from {}", nest(levels, "(from ", "t", ")")),
        format!("from {}", nest(levels, "(", "t cross join u", ")")),
        format!("select 1 from {}", chain(levels, |_| "t".into(), ", ")),
        chain(levels, |i| format!("select {i}"), " except "),
        format!("select id{} from t", ".abs()".repeat(levels)),
        format!("select 1 from t group by {}", nest(levels, "grouping sets (", "id", ")")),
        format!("select {}", nest(levels, "[x for x in ", "[1]", "]")),
        format!("select {} from t", chain(levels, |i| format!("rank() over (order by id + {i})"), ", ")),
        format!("from t {}", chain(levels, |i| format!("unpivot (n for name{i} in (n))"), " ")),
        format!("with {} from c{levels}", {
            chain(
                levels + 1,
                |i| if i == 0 { "c0 as (from t)".into() } else { format!("c{i} as (from c{})", i - 1) },
                ", ",
            )
        }),
    ]
}

#[test]
fn moderate_nesting_binds() {
    for text in shapes(200) {
        assert_eq!(World::new().sql(&text).err().map(|error| error.to_string()), None, "{}", &text[..40]);
    }
}

#[test]
fn deep_nesting_is_refused() {
    for text in shapes(1100).into_iter().chain(shapes(20_000)) {
        assert_eq!(World::new().sql(&text).err().map(|error| error.code), Some(Code::LimitExceeded), "{}", &text[..40]);
    }
}

#[test]
fn a_syntax_error_after_a_long_chain_drops_it_safely() {
    let text = format!("select {} +", chain(200_000, |_| "1".into(), "+"));
    assert_eq!(World::new().sql(&text).unwrap_err().code, Code::Syntax);
}

#[test]
fn aliases_that_double_are_refused() {
    let text = format!("select id as a0, {} from t", chain(60, |i| format!("a{i} + a{i} as a{}", i + 1), ", "));
    assert_eq!(World::new().sql(&text).unwrap_err().code, Code::LimitExceeded);
}

#[test]
fn a_step_that_is_read_twice_is_bound_once() {
    let doubling = (0..60).map(|input| json!({ "op": "union", "inputs": [input, input] }));
    let nodes: Json = [json!({ "op": "dataset", "id": 0 })].into_iter().chain(doubling).collect();
    // The scan is bare, and the last union has no reader.
    assert_eq!(World::new().api(nodes, json!([])).unwrap().shared.len(), 59);
}

#[test]
fn api_chains_of_or_are_flat_and_other_expressions_are_limited() {
    let filter = |length: usize, name: &str, args: fn(usize) -> [usize; 2]| {
        let calls = (0..length).map(|last| json!({ "op": "call", "name": name, "args": args(last) }));
        let exprs: Json = [json!({ "op": "col", "name": "x" })].into_iter().chain(calls).collect();
        let nodes = json!([{ "op": "dataset", "id": 0 }, { "op": "filter", "input": 0, "predicate": length }]);
        World::new().api(nodes, exprs).err().map(|error| error.code)
    };
    assert_eq!(filter(5000, "or", |last| [last, 0]), None);
    assert_eq!(filter(5000, "+", |last| [last, 0]), Some(Code::LimitExceeded));
    assert_eq!(filter(60, "+", |last| [last, last]), Some(Code::LimitExceeded));
}

/// Each would take minutes if an item were compared with all of those before it.
#[test]
fn wide_queries_bind() {
    const WIDTH: usize = 30_000;
    let list = |term: fn(usize) -> String| chain(WIDTH, term, ", ");
    let wide = format!("(select {} from t)", list(|i| format!("id + {i} as c{i}")));
    let columns = list(|i| format!("c{i}"));
    let cases = [
        (format!("select {} from t", list(|i| format!("sum(id + {i})"))), WIDTH),
        (format!("select {} from t", list(|i| format!("lag(id, {i}) over (order by n)"))), WIDTH),
        (format!("select {columns} from {wide} group by {columns}"), WIDTH),
        (format!("select {} from {wide}", list(|i| format!("max(c{i})"))), WIDTH),
        (format!("select case id {} end from t", chain(WIDTH, |i| format!("when {i} then n + {i}"), " ")), 1),
        (format!("from t where id in ({})", list(|i| i.to_string())), 2),
        (format!("from t {}", chain(100, |i| format!("join t as t{i} on t{i}.id = t.n"), " ")), 202),
    ];
    for (text, width) in cases {
        assert_eq!(World::new().sql(&text).unwrap().output.len(), width, "{}", &text[..40]);
    }
}

#[test]
fn grouping_sets_are_counted_before_they_are_written_out() {
    let cube = |keys| {
        World::new().sql(&format!("select 1 from t group by cube ({})", chain(keys, |i| format!("id + {i}"), ", ")))
    };
    assert!(cube(12).is_ok());
    assert_eq!([13, 500].map(|keys| cube(keys).unwrap_err().code), [Code::LimitExceeded; 2]);
}
