//! Aggregates: their calls, and the accumulators that hold a state per group.

mod any_value;
mod call;
mod collect;
mod comoments;
mod extreme;
mod formula;
mod grouping;
mod moments;
mod sketch;
mod sum;

use dunnart_vector::{Error, Result, Vector};

pub(crate) use call::aggregate_names;
pub use call::{AggregateCall, AggregateFunction, Fraction, OrderKey, is_aggregate};
pub use grouping::Grouping;
pub(crate) use sketch::read_sketch;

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
        match self.function {
            CountRows | Count => Box::new(sum::Count::default()),
            Sum if ty.is_float() => Box::new(sum::FloatSum::default()),
            Sum | SumCounts => Box::new(sum::ExactSum::new(ty, self.function == Sum)),
            Min => extreme::accumulator::<false>(&ty),
            Max => extreme::accumulator::<true>(&ty),
            AnyValue => Box::new(any_value::AnyValue::new(ty)),
            Moments | MergeMoments => Box::new(moments::Moments::default()),
            Comoments => Box::new(comoments::Comoments::default()),
            Collect | MergeCollected => Box::new(collect::Collect::new(ty, self.function == MergeCollected)),
            Sketch => Box::new(sketch::Sketch::default()),
            _ => panic!("{} was not decomposed", self.function.name()),
        }
    }
}

fn argument(arg: Option<&Vector>) -> Result<&Vector> {
    arg.ok_or_else(|| Error::internal("an aggregate was not given its argument"))
}
