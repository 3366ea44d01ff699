//! `GROUPING SETS`, `ROLLUP`, `CUBE` and `GROUPING`.

use std::collections::BTreeMap;

use dunnart_expr::Expr;
use dunnart_plan::Column;
use dunnart_vector::{DataType, Result, Value};
use sqlparser::ast::{self, Expr as Syntax};

use super::Binder;
use super::scope::Clause;
use crate::limits::{MAX_GROUPING_SETS, too_many};
use crate::literal;
use crate::parse::{called, locate, plain_arguments};
use crate::refuse::invalid;

/// Positions among the keys of a query.
type Set = Vec<usize>;

/// The sets of a query that has several.
#[derive(Clone)]
pub struct Sets {
    pub members: Vec<Set>,
    /// Says which set a row is of.
    pub column: Column,
}

impl Sets {
    /// Whether the row is of one of the sets at these positions.
    pub fn is_among(&self, positions: impl IntoIterator<Item = usize>) -> Result<Expr> {
        let positions = positions.into_iter().map(|position| literal::integer(position as i128));
        Expr::in_list(self.column.expr(), positions.collect())
    }
}

fn check_count(sets: usize) -> Result<()> {
    if sets > MAX_GROUPING_SETS { Err(too_many(MAX_GROUPING_SETS, "grouping sets")) } else { Ok(()) }
}

impl<'a> Binder<'a> {
    /// Binds the elements of `GROUP BY`. Each set of one is combined with each set of every other.
    pub fn grouping_elements(&mut self, elements: &'a [Syntax]) -> Result<()> {
        let mut product = vec![Set::new()];
        for element in elements {
            let sets = self.sets_of(element).map_err(|error| locate(error, element))?;
            product = self.crossed(product, &sets)?;
        }
        if product.len() > 1 {
            for set in &mut product {
                set.sort_unstable();
                set.dedup();
            }
            let column = self.column("grouping_set", DataType::Int64);
            self.frame().sets = Some(Sets { members: product, column });
        }
        Ok(())
    }

    fn crossed(&mut self, mut left: Vec<Set>, right: &[Set]) -> Result<Vec<Set>> {
        check_count(left.len() * right.len())?;
        if let [only] = right {
            self.state.meter.charge(left.len() * only.len())?;
            left.iter_mut().for_each(|set| set.extend(only));
            return Ok(left);
        }
        let size = |sets: &[Set]| sets.iter().map(Vec::len).sum::<usize>();
        self.state.meter.charge(size(&left) * right.len() + size(right) * left.len())?;
        Ok(left.iter().flat_map(|left| right.iter().map(move |right| [&left[..], right].concat())).collect())
    }

    fn sets_of(&mut self, element: &'a Syntax) -> Result<Vec<Set>> {
        let (is_cube, lists): (bool, Vec<&'a [Syntax]>) = match (element, called(element)) {
            (Syntax::GroupingSets(lists), _) => {
                let mut all = Vec::new();
                for list in lists {
                    match &list[..] {
                        [nested] => all.extend(self.nested(|binder| binder.sets_of(nested))?),
                        keys => all.push(self.set_of(keys)?),
                    }
                    check_count(all.len())?;
                }
                return Ok(all);
            }
            (Syntax::Cube(lists) | Syntax::Rollup(lists), _) => {
                (matches!(element, Syntax::Cube(_)), lists.iter().map(Vec::as_slice).collect())
            }
            // Within `GROUPING SETS`, the parser takes them for calls.
            (_, Some((name, args))) if name == "cube" || name == "rollup" => {
                (name == "cube", plain_arguments(args)?.into_iter().map(std::slice::from_ref).collect())
            }
            _ => return Ok(vec![self.set_of(std::slice::from_ref(element))?]),
        };
        check_count(lists.len())?;
        let mut sets = vec![Set::new()];
        for list in lists {
            let keys = self.set_of(list)?;
            if is_cube {
                sets = self.crossed(sets, &[keys, Set::new()])?;
            } else {
                let longest = [&sets[0][..], &keys].concat();
                self.state.meter.charge(longest.len())?;
                sets.insert(0, longest);
            }
        }
        Ok(sets)
    }

    fn set_of(&mut self, keys: &'a [Syntax]) -> Result<Set> {
        let flat = keys.iter().flat_map(|key| match key {
            Syntax::Tuple(keys) => &keys[..],
            key => std::slice::from_ref(key),
        });
        flat.map(|key| self.group_key(key)).collect()
    }

    /// `GROUPING(a, b)`: a bit for each argument, the last the lowest, that is set where the row's set lacks it.
    pub fn grouping(&mut self, args: &[&'a ast::Expr]) -> Result<Expr> {
        const MOST_ARGUMENTS: usize = 63;
        if let Clause::Rows(place) = self.frame().clause {
            return Err(invalid(format!("GROUPING cannot be used in {place}")));
        }
        if !(1..=MOST_ARGUMENTS).contains(&args.len()) {
            return Err(invalid(format!("GROUPING takes 1 to {MOST_ARGUMENTS} keys")));
        }
        let mut keys = Vec::new();
        for &arg in args {
            let expr = self.in_clause(Clause::Rows("GROUPING"), |binder| binder.expr(arg))?;
            let not_a_key = || locate(invalid(format!("GROUPING takes keys of GROUP BY, and {arg} is none")), arg);
            keys.push(self.frame().keys.position(&expr).ok_or_else(not_a_key)?);
        }
        let bigint = |bits| Expr::literal(Value::Int(bits), DataType::Int64);
        let Some(sets) = self.frames.last().and_then(|frame| frame.sets.as_ref()) else { return Ok(bigint(0)) };
        self.state.meter.charge(sets.members.len())?;
        let mut by_bits = BTreeMap::<i128, Vec<usize>>::new();
        for (position, set) in sets.members.iter().enumerate() {
            let bits = keys.iter().fold(0, |bits, key| bits << 1 | i128::from(set.binary_search(key).is_err()));
            by_bits.entry(bits).or_default().push(position);
        }
        let otherwise = by_bits.pop_first().map_or(0, |(bits, _)| bits);
        let branches = by_bits.into_iter().map(|(bits, positions)| Ok((sets.is_among(positions)?, bigint(bits))));
        let branches: Vec<_> = branches.collect::<Result<_>>()?;
        if branches.is_empty() { Ok(bigint(otherwise)) } else { Expr::case(branches, Some(bigint(otherwise))) }
    }
}
