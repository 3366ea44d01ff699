use dunnart_frontend::TableName;
use dunnart_vector::{Code, Position};
use serde_json::json;

use crate::world::{World, names, parse};

#[test]
fn columns_are_named_as_duckdb_names_them() {
    let cases = [
        ("ID", "id"),
        ("t.n", "n"),
        ("t.id+1", "(t.id + 1)"),
        ("-id", "(-(id))"),
        ("1.50", "1.50"),
        ("id<>1 and not n>1", "((id != 1) AND (NOT (n > 1)))"),
        ("id::decimal(5,2)", "CAST(id AS DECIMAL(5, 2))"),
        ("id not in (1,2)", "(NOT (id IN (1, 2)))"),
        ("case id when 1 then 2 end", "CASE  WHEN ((id = 1)) THEN (2) ELSE NULL END"),
        ("count(*)", "count_star()"),
        ("SUM(distinct id) filter (where n>1)", "sum(DISTINCT id) FILTER (WHERE (n > 1))"),
        ("count(*) over (partition by n order by id desc)", "count() OVER (PARTITION BY n ORDER BY id DESC)"),
        (
            "sum(n) over (rows 1 preceding exclude ties)",
            "sum(n) OVER (ROWS BETWEEN 1 PRECEDING AND CURRENT ROW EXCLUDE TIES)",
        ),
        ("list(n order by id desc)", "list(n ORDER BY id DESC)"),
        ("id in [1]", "contains(list_value(1), id)"),
        ("[id,2]", "list_value(id, 2)"),
    ];
    for (item, name) in cases {
        assert_eq!(names(&World::new().sql(&format!("select {item} from t")).unwrap()), [name]);
    }
}

#[test]
fn a_suffix_never_takes_the_name_of_another_column() {
    let query = World::new().sql("select id, id, n as id_1 from t").unwrap();
    assert_eq!(names(&query), ["id", "id_2", "id_1"]);
}

#[test]
fn the_exact_case_decides_between_names_that_differ_only_in_it() {
    assert_eq!(names(&World::new().sql("select A, a from cased").unwrap()), ["A", "a"]);
}

#[test]
fn errors_point_into_the_text() {
    let error = World::new().sql("select 1,\n  1 + idd from t").unwrap_err();
    assert_eq!((error.code, error.position), (Code::UnknownColumn, Some(Position { line: 2, column: 7 })));
    assert_eq!(error.hint.as_deref(), Some("did you mean \"id\"?"));

    let error = World::new().sql("select 1 +\n)").unwrap_err();
    assert_eq!((error.code, error.position), (Code::Syntax, Some(Position { line: 2, column: 1 })));
}

#[test]
fn a_syntax_error_in_a_subquery_is_reported_where_it_is() {
    let error = World::new().sql("from (select id, n from (select id, n from t where\n) a) b").unwrap_err();
    assert_eq!((error.code, error.position), (Code::Syntax, Some(Position { line: 2, column: 1 })));
}

#[test]
fn an_error_in_a_stream_names_it_and_points_at_its_reader() {
    let world = World::new().with_stream("deep", "select nope from t").with_stream("near", "from deep");
    let error = world.sql("select * from near").unwrap_err();
    assert_eq!(error.message, "in \"deep\": there is no column named \"nope\"");
    assert_eq!(error.position, Some(Position { line: 1, column: 15 }));
}

#[test]
fn streams_that_read_each_other_are_refused() {
    let world = World::new().with_stream("a", "from b").with_stream("b", "from t, a");
    assert!(world.sql("from a").unwrap_err().message.contains("itself"));
}

#[test]
fn parameters_bind_as_the_literals_that_they_print_as() {
    let number = |text| json!({ "type": "number", "value": text });
    let params =
        json!([number("0.1"), number("3"), number("1e+21"), number("NaN"), { "type": "bigint", "value": "3" }]);
    let query = World::new().bind(&parse("select ?, ?, ?, $4, ?", params).unwrap()).unwrap();
    let types: Vec<String> = query.output.iter().map(|column| column.ty.to_string()).collect();
    assert_eq!(types, ["DECIMAL(2,1)", "INTEGER", "DOUBLE", "DOUBLE", "BIGINT"]);
}

#[test]
fn every_parameter_must_be_given_and_used() {
    for text in ["select 1", "select $2", "select ?, ?", "select $0"] {
        assert_eq!(parse(text, json!([{ "type": "null" }])).unwrap_err().code, Code::InvalidQuery, "{text}");
    }
}

#[test]
fn a_cte_is_shared_only_if_it_is_read_twice_and_is_more_than_a_scan() {
    let shared = |text| World::new().sql(text).unwrap().shared.len();
    assert_eq!(shared("with c as (select sum(n) from t) from c, c as d"), 1);
    assert_eq!(shared("with c as (select sum(n) from t) from c"), 0);
    assert_eq!(shared("with c as (select n + 1 from t where id > 1) from c, c as d"), 0);
    assert_eq!(shared("with c as (select random() from t) from c, c as d"), 1);
    assert_eq!(shared("select (with c as (select sum(ref) from u where ref = id) select 1 from c, c as d) from t"), 0);
}

#[test]
fn a_dotted_name_reads_back_as_it_prints() {
    let cases =
        [("t", "t"), ("MAIN.t", "t"), ("memory.shop.t", "shop.t"), ("\"a.b\".\"c\"", "\"a.b\".c"), ("a b", "a b")];
    for (text, printed) in cases {
        assert_eq!(TableName::parse(text).unwrap().to_string(), printed);
        assert_eq!(TableName::parse(printed).unwrap().to_string(), printed);
    }
    for text in ["", "a.", "a.b.c", "\"a"] {
        assert_eq!(TableName::parse(text).unwrap_err().code, Code::UnknownTable, "{text}");
    }
}
