//! A hash of values that is the same on every machine and in every run. That of one string is its XXH3.

use dunnart_kernels as kernels;
use dunnart_vector::{DataType, Ints, Result, Storage, Value, Vector, Width};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Function;
use super::signature::{Signature::Computed, unchanged};
use crate::call::{Call, type_bounds};
use crate::compare::scalar_key;
use crate::ordering::ordering_keys;

pub(super) static FUNCTIONS: &[Function] =
    &[Function::new("hash", Computed(|args| unchanged(args, DataType::UInt64).filter(|_| !args.is_empty())), hash)
        .sees_nulls()];

/// The hash of each argument seeds that of the next.
fn hash(call: &Call) -> Result<Vector> {
    let mut hashes = vec![0; call.rows];
    for (arg, ty) in call.args.iter().zip(call.types) {
        let keys = ordering_keys(arg, ty);
        let mut next: Vec<u64> = match keys.order_keys() {
            Some(keys) if keys.width() == Width::I128 => kernels::zip(&keys.to(), &hashes, hash_scalar),
            Some(keys) => kernels::zip(&keys.to::<i64>(), &hashes, |key, seed| hash_scalar(key.into(), seed)),
            None if ty.storage() == Storage::Bytes => {
                keys.strings().iter().zip(&hashes).map(|(bytes, &seed)| xxh3_64_with_seed(bytes, seed)).collect()
            }
            None => keys.values().zip(&hashes).map(|(value, &seed)| hash_value(&value, seed)).collect(),
        };
        if let Some(valid) = arg.validity() {
            valid.not().ones().for_each(|row| next[row] = hash_scalar(NULL_KEY, hashes[row]));
        }
        hashes = next;
    }
    Ok(Ints::new(kernels::map(&hashes, i128::from), type_bounds(call.ty)).into())
}

const NULL_KEY: i128 = i128::MIN;

/// The finalizer of SplitMix64, whose steps vectorize.
#[inline(always)]
fn mix(word: u64) -> u64 {
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// A step of SplitMix64. Unlike [`mix`], it does not leave zero as it is.
#[inline(always)]
pub(crate) fn split_mix(word: u64) -> u64 {
    mix(word.wrapping_add(0x9e37_79b9_7f4a_7c15))
}

/// The high half counts only where it is more than a sign.
#[inline(always)]
fn hash_scalar(key: i128, seed: u64) -> u64 {
    let excess = (key >> 64) as i64 ^ key as i64 >> 63;
    split_mix(seed ^ key as u64 ^ mix(excess as u64))
}

fn hash_value(value: &Value, seed: u64) -> u64 {
    match value {
        Value::Null => hash_scalar(NULL_KEY, seed),
        Value::Bytes(bytes) => xxh3_64_with_seed(bytes, seed),
        Value::List(members) | Value::Struct(members) => {
            let seed = hash_scalar(members.len() as i128, seed);
            members.iter().fold(seed, |seed, member| hash_value(member, seed))
        }
        _ => hash_scalar(scalar_key(value), seed),
    }
}
