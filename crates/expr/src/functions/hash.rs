//! A hash of values that is the same on every machine and in every run. That of one string is its XXH3.

use dunnart_vector::{DataType, Ints, Result, Storage, Value, Vector};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Function;
use super::signature::{Signature::Computed, unchanged};
use crate::call::Call;
use crate::compare::scalar_key;
use crate::ordering::ordering_keys;

pub(super) static FUNCTIONS: &[Function] =
    &[Function::new("hash", Computed(|args| unchanged(args, DataType::UInt64).filter(|_| !args.is_empty())), hash)
        .sees_nulls()];

/// The hash of each argument seeds that of the next.
fn hash(call: &Call) -> Result<Vector> {
    let mut hashes = vec![0; call.rows];
    for (arg, ty) in call.args.iter().zip(call.types) {
        let (keys, strings) = (ordering_keys(arg, ty), (ty.storage() == Storage::Bytes).then(|| arg.strings()));
        let ints = (ty.storage() == Storage::Int).then(|| keys.ints().to::<i128>());
        for (row, hash) in hashes.iter_mut().enumerate() {
            *hash = match (&strings, &ints) {
                (Some(strings), _) if arg.is_valid(row) => xxh3_64_with_seed(strings.get(row), *hash),
                (_, Some(ints)) if arg.is_valid(row) => xxh3_64_with_seed(&ints[row].to_le_bytes(), *hash),
                _ => hash_value(&keys.value(row), *hash),
            };
        }
    }
    Ok(Ints::narrow(dunnart_kernels::map(&hashes, i128::from)).into())
}

fn hash_value(value: &Value, seed: u64) -> u64 {
    match value {
        // No text has this byte.
        Value::Null => xxh3_64_with_seed(&[0xff], seed),
        Value::Bytes(bytes) => xxh3_64_with_seed(bytes, seed),
        Value::List(members) | Value::Struct(members) => {
            let seed = hash_value(&Value::Int(members.len() as i128), seed);
            members.iter().fold(seed, |seed, member| hash_value(member, seed))
        }
        _ => xxh3_64_with_seed(&scalar_key(value).to_le_bytes(), seed),
    }
}
