//! Lists as sets, of which a null is never a member.

use dunnart_vector::DataType::{self, Boolean, UInt64};
use dunnart_vector::{Mask, Result, Vector};

use super::list::{of_lists, of_one_list};
use super::list_order::arranged;
use super::signature::{Resolution, Signature::Computed};
use super::{Function, Shorthand};
use crate::Expr;
use crate::call::Call;
use crate::lists::DenseLists;
use crate::ordering::Keys;

/// Up to this length, looking through a list beats sorting it.
const SHORT: usize = 16;

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("list_distinct", Computed(|args| of_one_list(args, Clone::clone)), distinct)
        .aliases(&["array_distinct"]),
    Function::new("list_has_any", Computed(to_truth), |call| {
        members(call, 1, 0).map(|(lists, found)| lists.any(&found).into())
    })
    .aliases(&["array_has_any", "&&"]),
    Function::new("list_has_all", Computed(to_truth), |call| is_subset(call, 1, 0)).aliases(&["array_has_all", "@>"]),
    Function::new("<@", Computed(to_truth), |call| is_subset(call, 0, 1)),
    Function::new("list_intersect", Computed(|args| of_lists(args).filter(|_| args.len() == 2)), intersect)
        .aliases(&["array_intersect"])
        .sees_nulls(),
];

pub(super) static SHORTHANDS: &[Shorthand] = &[Shorthand {
    names: &["list_unique", "array_unique"],
    expand: |args| {
        let distinct = Expr::call("list_distinct", args.to_vec()).ok()?;
        Some(Expr::call("len", vec![distinct]).and_then(|count| count.cast(&UInt64)))
    },
}];

fn to_truth(args: &[Expr]) -> Resolution {
    Some(of_lists(args).filter(|_| args.len() == 2)?.map(|(parameters, _)| (parameters, Boolean)))
}

/// Which elements are neither null nor equal to an earlier one of their list.
pub(super) fn first_occurrences(lists: &DenseLists, element: &DataType) -> Mask {
    let keys = Keys::new(&lists.elements, element);
    let order = |&a: &u32, &b: &u32| keys.compare(a as usize, &keys, b as usize);
    let mut is_first = vec![false; lists.elements.len()];
    arranged(lists, |positions| match *positions {
        [start, ..] if positions.len() <= SHORT => {
            for at in positions.iter().map(|&at| at as usize) {
                is_first[at] = keys.find(start as usize..at, &keys, at).is_none();
            }
        }
        _ => {
            positions.sort_by(order);
            positions.chunk_by(|a, b| order(a, b).is_eq()).for_each(|equals| is_first[equals[0] as usize] = true);
        }
    });
    Mask::test(&is_first, |is_first| is_first).and(&lists.elements.valid_rows())
}

fn distinct(call: &Call) -> Result<Vector> {
    let lists = DenseLists::new(&call.args[0])?;
    Ok(lists.filter(&first_occurrences(&lists, &call.element_type(0))))
}

/// The lists of one argument, and which of their elements the same row's list of another argument has.
fn members(call: &Call, of: usize, within: usize) -> Result<(DenseLists, Mask)> {
    let (lists, sets) = (DenseLists::new(&call.args[of])?, DenseLists::new(&call.args[within])?);
    let [keys, members] = [&lists, &sets].map(|side| Keys::new(&side.elements, &call.element_type(0)));
    let (mut found, mut sorted) = (Vec::with_capacity(lists.elements.len()), Vec::new());
    for (list, set) in lists.spans.iter().zip(sets.spans.iter()) {
        if list.len().min(set.len()) <= SHORT {
            found.extend(list.map(|at| members.find(set.clone(), &keys, at).is_some()));
            continue;
        }
        sorted.splice(.., set);
        sorted.sort_unstable_by(|&a, &b| members.compare(a, &members, b));
        found.extend(list.map(|at| sorted.binary_search_by(|&member| members.compare(member, &keys, at)).is_ok()));
    }
    let found = Mask::test(&found, |found| found).and(&lists.elements.valid_rows());
    Ok((lists, found))
}

fn is_subset(call: &Call, of: usize, within: usize) -> Result<Vector> {
    let (lists, found) = members(call, of, within)?;
    Ok(lists.any(&lists.elements.valid_rows().and_not(&found)).not().into())
}

/// In the order of the first list. As in DuckDB, a null second list is an empty one.
fn intersect(call: &Call) -> Result<Vector> {
    let (lists, found) = members(call, 0, 1)?;
    let kept = found.and(&first_occurrences(&lists, &call.element_type(0)));
    Ok(lists.filter(&kept).and_valid(call.args[0].validity().cloned()))
}
