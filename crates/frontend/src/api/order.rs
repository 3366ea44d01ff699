//! What each step does to the order of a stream.

use super::expr::Translator;
use super::methods::Pair;
use super::series::Pattern;
use super::wire::{self, JoinSide, Node};

#[derive(Debug)]
pub enum Order {
    Lost,
    /// That of the first input, if it has one.
    OfInput,
    /// Likewise, by the column of the same name, even if that is a new one.
    OfNamesake,
    /// That of the right side of a join on these `keys`.
    OfRight {
        keys: Vec<Pair>,
    },
    /// The rows ascend by this column.
    By {
        name: String,
        is_asserted: bool,
    },
}

impl Order {
    pub fn after(node: &Node, translator: &Translator) -> Self {
        let by = |name: &str| Self::By { name: name.to_owned(), is_asserted: false };
        match node {
            Node::AssertSorted { key, .. } => Self::By { name: key.clone(), is_asserted: true },
            Node::OrderBy { keys, .. } => {
                match keys.first().filter(|key| !key.descending).map(|key| translator.get(key.expr)) {
                    Some(Ok(wire::Expr::Col { name })) => by(name),
                    _ => Self::Lost,
                }
            }
            Node::WithColumns { monotone: true, .. } => Self::OfNamesake,
            Node::Windowed(windowed) => by(&windowed.time),
            Node::Pattern(_) => by(Pattern::OUTPUTS[1]),
            Node::Join { maintained: Some(JoinSide::Right), left_on, right_on, .. } => {
                Self::OfRight { keys: left_on.iter().cloned().zip(right_on.iter().cloned()).collect() }
            }
            Node::Join { maintained: Some(JoinSide::Left), .. }
            | Node::JoinAsof { .. }
            | Node::Filter { .. }
            | Node::FilterSql { .. }
            | Node::Select { .. }
            | Node::Drop { .. }
            | Node::Rename { .. }
            | Node::WithColumns { .. }
            | Node::WithColumnsSql { .. }
            | Node::Limit { .. }
            | Node::Border { .. }
            | Node::Position { .. }
            | Node::Shift(_) => Self::OfInput,
            _ => Self::Lost,
        }
    }
}
