use dunnart_vector::Code;
use serde_json::json;

use crate::world::{World, parse};

fn paths(world: &World, text: &str) -> Vec<String> {
    let mut paths: Vec<_> =
        parse(text, json!([])).unwrap().files(world).iter().map(|file| file.paths.join("+")).collect();
    paths.sort();
    paths
}

#[test]
fn each_source_is_listed_once_wherever_it_stands() {
    let text = "select (select 1 from 'b/*') from 'a.parquet', 'a.parquet' as again, read_parquet(['c', 'd']), t";
    assert_eq!(paths(&World::new(), text), ["a.parquet", "b/*", "c+d"]);
}

#[test]
fn a_stream_brings_its_files_unless_a_cte_hides_it() {
    let world = World::new().with_stream("s", "from 'a.parquet'").with_stream("cycle", "from s, cycle");
    assert_eq!(paths(&world, "from Cycle"), ["a.parquet"]);
    assert_eq!(paths(&world, "with s as (from s) from s"), ["a.parquet"]);
    assert_eq!(paths(&world, "from (with s as (select 1) from s), s"), ["a.parquet"]);
    assert!(paths(&world, "with s as (select 1) from s").is_empty());
}

#[test]
fn a_path_may_be_a_parameter() {
    let request = parse("from read_parquet($1)", json!([{ "type": "string", "value": "a" }])).unwrap();
    assert_eq!(request.files(&World::new())[0].paths, ["a"]);
}

#[test]
fn options_are_constants() {
    let text = "from read_csv('a', header = true, skip := 2, sep => $1, types = {'id': 'INT'})";
    let files = parse(text, json!([{ "type": "string", "value": ";" }])).unwrap().files(&World::new());
    assert_eq!(
        json!(files[0].options),
        json!([["header", true], ["skip", 2], ["sep", ";"], ["types", [["id", "INT"]]]])
    );
    let skipping = |count| parse("from read_csv('a', skip = $1)", json!([{ "type": "number", "value": count }]));
    assert_eq!(json!(skipping("15").unwrap().files(&World::new())[0].options), json!([["skip", 15]]));
    assert_eq!(skipping("1.5").unwrap_err().code, Code::InvalidArgument);
    for text in ["from read_csv('a', skip = 1 + 1)", "from read_csv('a', true)", "from read_csv([])"] {
        assert_eq!(parse(text, json!([])).unwrap_err().code, Code::InvalidArgument, "{text}");
    }
}
