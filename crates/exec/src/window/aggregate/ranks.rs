//! Numbers that stand in for values of any type.

use dunnart_vector::{Batch, Buffer, Data, Reservation, Result, Vector};

use crate::execution::Scope;
use crate::sort::{Direction, sorted_rows};
use crate::window::bulk::inverse;

/// Each row has a rank of its own, in the order of its key.
pub(super) struct Ranks {
    pub(super) of_rows: Vec<u32>,
    /// The row of each rank.
    pub(super) rows: Buffer<u32>,
}

impl Ranks {
    /// A null gets any rank.
    pub(super) async fn new(scope: &Scope, keys: Vector, memory: &mut Reservation) -> Result<Self> {
        let len = keys.len();
        memory.grow(2 * len * size_of::<u32>())?;
        let keys = keys.without_validity();
        // The members of a struct pack into a sort's prefix, as the struct itself would not.
        let columns = if let Data::Struct(members) = keys.data() { members.to_vec() } else { vec![keys] };
        let order: Vec<_> = (0..columns.len()).map(|at| (at, Direction::default())).collect();
        let rows: Buffer<u32> = sorted_rows(scope, &Batch::new(columns, len), &order).await?.into();
        Ok(Self { of_rows: inverse(scope, rows.clone()).await?, rows })
    }
}
