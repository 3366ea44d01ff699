//! Aggregates: their calls, and the accumulators that hold a state per group.
//!
//! Only a few primitives have accumulators. The result of each is also its partial state: a vector, which can be
//! spilled, sent and merged. Every other aggregate is a [formula](catalog) over them.

mod any_value;
mod best;
mod bits;
mod call;
mod catalog;
mod collect;
mod extension;
mod extreme;
mod formula;
mod grouping;
mod moments;
mod ordered;
mod parameter;
mod ranking;
mod sketch;
mod statistics;
mod sum;
mod tally;

use dunnart_vector::{DataType, Error, Result, Vector};

pub use call::{AggregateCall, AggregateFunction, SortKey};
pub(crate) use catalog::aggregate_names;
pub use catalog::is_aggregate;
pub use extension::Extension;
pub use grouping::Grouping;
pub(crate) use ranking::Ranking;
pub(crate) use sketch::{estimate_distinct, estimate_quantiles};

/// The states of one primitive aggregate, for groups numbered from zero.
pub trait Accumulator: Send {
    /// Takes in a batch. `groups` is how many exist now, and each that is new has a row in it.
    fn update(&mut self, grouping: &Grouping, groups: usize, arg: Option<&Vector>) -> Result<()>;

    fn finish(self: Box<Self>, groups: usize) -> Result<Vector>;

    /// The memory that the states hold.
    fn bytes(&self) -> usize;
}

impl AggregateCall {
    /// The caller applies `distinct` and `filter`.
    ///
    /// # Panics
    /// If the aggregate is not a primitive: see [`Self::decompose`].
    pub fn accumulator(&self) -> Box<dyn Accumulator> {
        use AggregateFunction::*;
        let ty = self.ty.clone();
        // Where a state differs from a value, its type tells partial results from rows.
        let merges = self.args.first().is_some_and(|arg| arg.ty == ty);
        let setting = |at: usize| self.settings[at].as_literal().expect("settings are literals");
        match self.function {
            CountRows | Count => Box::new(sum::Count::default()),
            Sum if ty.is_float() => Box::new(sum::FloatSum::default()),
            Sum | SumCounts => Box::new(sum::ExactSum::new(ty, self.function == Sum)),
            Min => extreme::accumulator::<false>(&ty),
            Max => extreme::accumulator::<true>(&ty),
            AnyValue => Box::new(any_value::AnyValue::new(ty)),
            BitAnd | BitOr | BitXor => bits::accumulator(self.function, &ty),
            Product => moments::accumulator::<2, moments::Product>(merges),
            CompensatedSum => moments::accumulator::<3, moments::CompensatedSum>(merges),
            Moments => moments::accumulator::<3, moments::Moments>(merges),
            HigherMoments => moments::accumulator::<5, moments::HigherMoments>(merges),
            Comoments => moments::accumulator::<6, moments::Comoments>(merges),
            Best => Box::new(best::Best::new(Ranking::read(setting(0)), ty)),
            Top => {
                let limit = setting(1).as_int().unwrap_or_default() as usize;
                Box::new(best::Top::new(Ranking::read(setting(0)), limit, &ty, merges))
            }
            Collect => Box::new(collect::Collect::new(&ty, merges)),
            Tally => Box::new(tally::Tally::new(&ty, merges)),
            Sketch => Box::new(sketch::Sketches::<sketch::Digest>::new(merges)),
            DistinctSketch => Box::new(sketch::Sketches::<sketch::Registers>::new(merges)),
            Extension(extension) => (extension.accumulator)(self),
            Formula(_) => panic!("{} was not decomposed", self.function.name()),
        }
    }
}

fn argument(arg: Option<&Vector>) -> Result<&Vector> {
    arg.ok_or_else(|| Error::internal("an aggregate was not given its argument"))
}

/// The rows of `chunks`, of which there may be none.
fn joined(chunks: &[Vector], ty: &DataType) -> Result<Vector> {
    match chunks {
        [] => Ok(Vector::empty(ty)),
        [only] => Ok(only.clone()),
        _ => Vector::concat(&chunks.iter().collect::<Vec<_>>()),
    }
}
