//! The functions that can stand in `FROM`.

mod panic;
mod range;
mod reference;
mod tpch;

use std::sync::Arc;

use dunnart_vector::{Budget, Code, DataType, Error, Result, Table, Value};

type Arguments<'a> = &'a [(Value, DataType)];

pub(crate) fn call(name: &str, args: Arguments, budget: &Budget, faults: bool) -> Result<Arc<dyn Table>> {
    match name {
        "range" => Ok(Arc::new(range::Series::new(name, args, range::End::Excluded)?)),
        "generate_series" => Ok(Arc::new(range::Series::new(name, args, range::End::Included)?)),
        "tpch" => tpch::table(args),
        "functions" => reference::table(args, budget),
        "panic" if faults => Ok(Arc::new(panic::Panicking::default())),
        _ => Err(Error::new(Code::UnknownFunction, format!("there is no table function named {name:?}")).with_nearest(
            name,
            ["range", "generate_series", "functions", "tpch", "read_parquet", "read_csv", "sniff_csv"],
        )),
    }
}

fn wrong_arguments(name: &str, args: Arguments, usage: &str) -> Error {
    let types: Vec<_> = args.iter().map(|(_, ty)| ty.to_string()).collect();
    Error::new(Code::TypeMismatch, format!("{name} does not take ({})", types.join(", "))).with_hint(usage)
}
