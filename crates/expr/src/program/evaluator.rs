//! Runs a program on batches.

use std::cell::OnceCell;

use dunnart_vector::{Data, Mask, Result, Storage, Vector};

use super::Program;
use super::cache::{DictionaryCache, RangeCache};
use super::lambda::LambdaRun;
use super::node::{Member, Node, NodeId, Op, Operation, Place, Reads};
use crate::call::is_constant;
use crate::lists::member;
use crate::merge::merge;

/// One worker's use of a [`Program`]. It keeps what it has worked out about dictionaries from batch to batch.
pub struct Evaluator {
    program: Program,
    caches: Vec<Caches>,
}

#[derive(Default)]
struct Caches {
    dictionary: DictionaryCache,
    range: RangeCache,
    /// Of the body of a lambda.
    body: Option<Box<Evaluator>>,
}

impl Evaluator {
    pub(super) fn new(program: Program) -> Self {
        Self { caches: program.nodes.iter().map(|_| Caches::default()).collect(), program }
    }

    /// The value of each expression. `columns` are in the order of the program's inputs.
    pub fn run(&mut self, columns: &[Vector], rows: usize) -> Result<Vec<Vector>> {
        let Program { nodes, outputs, members, slots } = &self.program;
        if rows == 0 {
            return Ok(outputs.iter().map(|&output| Vector::empty(&nodes[output].ty)).collect());
        }
        let batch = Columns::new(columns, members);
        let (mut pass, frame) =
            (Pass { nodes, caches: &mut self.caches }, Frame::new(Input::Batch(&batch), rows, *slots));
        outputs.iter().map(|&output| pass.evaluate(output, &frame)).collect()
    }

    /// The rows where the first expression is true, and so not null.
    pub fn select(&mut self, columns: &[Vector], rows: usize) -> Result<Mask> {
        let Program { nodes, outputs, members, slots } = &self.program;
        let batch = Columns::new(columns, members);
        let frame = Frame::new(Input::Batch(&batch), rows, *slots);
        Pass { nodes, caches: &mut self.caches }.select(outputs[0], &frame, Mask::filled(true, rows))
    }
}

/// The columns of a batch, and the fields that are read of them.
struct Columns<'a> {
    inputs: &'a [Vector],
    members: Vec<Vector>,
}

impl<'a> Columns<'a> {
    fn new(inputs: &'a [Vector], members: &[Member]) -> Self {
        let mut columns = Self { inputs, members: Vec::with_capacity(members.len()) };
        for &(parent, at) in members {
            columns.members.push(member(columns.get(parent), at));
        }
        columns
    }

    fn get(&self, place: Place) -> &Vector {
        match place {
            Place::Input(position) => &self.inputs[position],
            Place::Member(position) => &self.members[position],
        }
    }
}

/// Some rows, of which there is at least one, and the shared results that are known for them.
struct Frame<'a> {
    input: Input<'a>,
    rows: usize,
    results: Vec<OnceCell<Vector>>,
}

enum Input<'a> {
    Batch(&'a Columns<'a>),
    /// The entries of a dictionary, standing in for the one column that is read.
    Entries(&'a Vector),
    Subset(&'a Frame<'a>, &'a Mask),
}

impl<'a> Frame<'a> {
    fn new(input: Input<'a>, rows: usize, slots: usize) -> Self {
        Self { input, rows, results: vec![Default::default(); slots] }
    }

    fn column(&self, place: Place) -> Vector {
        match self.input {
            Input::Batch(columns) => columns.get(place).clone(),
            Input::Entries(entries) => entries.clone(),
            Input::Subset(outer, rows) => outer.column(place).filter(rows),
        }
    }

    fn is_coded(&self, place: Place) -> bool {
        match self.input {
            Input::Batch(columns) => matches!(columns.get(place).data(), Data::Dictionary { .. }),
            Input::Entries(_) => false,
            Input::Subset(outer, _) => outer.is_coded(place),
        }
    }

    fn known(&self, slot: usize) -> Option<Vector> {
        self.results[slot].get().cloned().or_else(|| match self.input {
            Input::Subset(outer, rows) => Some(outer.known(slot)?.filter(rows)),
            _ => None,
        })
    }
}

struct Pass<'a> {
    nodes: &'a [Node],
    caches: &'a mut [Caches],
}

impl Pass<'_> {
    fn evaluate(&mut self, id: NodeId, frame: &Frame) -> Result<Vector> {
        let node = &self.nodes[id];
        if let Some(known) = node.slot.and_then(|slot| frame.known(slot)) {
            return Ok(known);
        }
        let result = match self.by_dictionary(id, frame) {
            Some(result) => result,
            None => self.compute(id, frame)?,
        };
        Ok(match node.slot {
            Some(slot) => frame.results[slot].get_or_init(|| result).clone(),
            None => result,
        })
    }

    /// For a node that reads only a dictionary-coded column: its results for the entries, looked up by the codes.
    fn by_dictionary(&mut self, id: NodeId, frame: &Frame) -> Option<Vector> {
        let node = &self.nodes[id];
        let Reads::One(place) = node.traits.reads else { return None };
        if node.args.is_empty() || node.traits.volatile || !frame.is_coded(place) {
            return None;
        }
        let column = frame.column(place);
        let Data::Dictionary { codes, entries } = column.data() else { return None };
        if column.validity().is_some() && !node.traits.keeps_nulls {
            return None;
        }
        if self.caches[id].dictionary.is_due(entries, frame.rows) {
            let results = self.compute(id, &Frame::new(Input::Entries(entries), entries.len(), frame.results.len()));
            self.caches[id].dictionary.fill(results);
        }
        Some(self.caches[id].dictionary.table.as_ref()?.look_up(codes).and_valid(column.validity().cloned()))
    }

    fn compute(&mut self, id: NodeId, frame: &Frame) -> Result<Vector> {
        let node = &self.nodes[id];
        match &node.op {
            Op::Column(place) => Ok(frame.column(*place)),
            Op::Literal(value) => Ok(value.repeat(0, frame.rows)),
            Op::Connective { decisive } => self.connective(&node.args, *decisive, frame),
            Op::Case => self.case(&node.args, frame),
            Op::Coalesce => self.coalesce(&node.args, frame),
            Op::Decode(entries) => Ok(Vector::dictionary(self.evaluate(node.args[0], frame)?.ints(), entries.clone())),
            Op::Apply(operation) => {
                let args = node.args.iter().map(|&arg| self.evaluate(arg, frame)).collect::<Result<_>>()?;
                self.apply(id, operation, args, frame.rows)
            }
            Op::Lambda(lambda, body) => {
                let args = node.args.iter().map(|&arg| self.evaluate(arg, frame)).collect::<Result<Vec<_>>>()?;
                let body = self.caches[id].body.get_or_insert_with(|| Box::new(body.start()));
                LambdaRun { lambda, body, list_type: &self.nodes[node.args[0]].ty, ty: &node.ty }.run(&args)
            }
        }
    }

    fn apply(&mut self, id: NodeId, operation: &Operation, mut args: Vec<Vector>, rows: usize) -> Result<Vector> {
        let mut validity = None;
        if operation.strict && args.iter().any(|arg| arg.validity().is_some()) {
            validity = args.iter().fold(None, |valid, arg| Mask::both(valid.as_ref(), arg.validity()));
            if validity.as_ref().is_some_and(|valid| !valid.any()) {
                return Ok(Vector::nulls(&operation.ty, rows));
            }
            args = args.into_iter().map(Vector::without_validity).collect();
        }
        let result = if rows > 1 && !operation.volatile && args.iter().all(is_constant) {
            let args: Vec<_> = args.iter().map(|arg| arg.slice(0..1)).collect();
            operation.run(&args, 1)?.repeat(0, rows)
        } else if let Some(result) = self.by_range(id, operation, &args) {
            result
        } else if let Some(valid) = &validity {
            operation.run_where(&args, valid)?
        } else {
            operation.run(&args, rows)?
        };
        Ok(result.and_valid(validity))
    }

    fn by_range(&mut self, id: NodeId, operation: &Operation, args: &[Vector]) -> Option<Vector> {
        // Text and lists can fail by their size, and an entry that no row uses could be a huge one.
        let may_be_huge = operation.can_fail && matches!(operation.ty.storage(), Storage::Bytes | Storage::List);
        if operation.cheap || operation.volatile || !operation.strict || may_be_huge {
            return None;
        }
        let is_literal = |at: &usize| matches!(self.nodes[self.nodes[id].args[*at]].op, Op::Literal(_));
        let mut varying = (0..args.len()).filter(|at| !is_literal(at));
        let (Some(only), None) = (varying.next(), varying.next()) else { return None };
        self.caches[id].range.look_up(operation, args, only)
    }

    /// A result for every row, which means something only for those in `needed`. No other row can raise an error.
    fn evaluate_where(&mut self, id: NodeId, frame: &Frame, needed: &Mask) -> Result<Vector> {
        let traits = self.nodes[id].traits;
        let count = needed.count();
        if count == frame.rows {
            return self.evaluate(id, frame);
        }
        let is_looked_up = self.caches[id].dictionary.table.is_some();
        let is_harmless = !traits.can_fail && !traits.volatile;
        if (traits.cheap || (is_harmless && (is_looked_up || 2 * count > frame.rows)))
            && let Ok(result) = self.evaluate(id, frame)
        {
            return Ok(result);
        }
        let subset = Frame::new(Input::Subset(frame, needed), count, frame.results.len());
        Ok(self.evaluate(id, &subset)?.spread(needed))
    }

    /// The `candidates` for which a condition is true. Here a null ends an AND, just as false does.
    fn select(&mut self, id: NodeId, frame: &Frame, candidates: Mask) -> Result<Mask> {
        let node = &self.nodes[id];
        match node.op {
            _ if !candidates.any() => Ok(candidates),
            Op::Connective { decisive: false } if node.traits.can_fail => {
                node.args.iter().try_fold(candidates, |candidates, &arg| self.select(arg, frame, candidates))
            }
            _ => Ok(self.evaluate_where(id, frame, &candidates)?.truths().and(&candidates)),
        }
    }

    fn connective(&mut self, args: &[NodeId], decisive: bool, frame: &Frame) -> Result<Vector> {
        if let [only] = args {
            return self.evaluate(*only, frame);
        }
        let (mut undecided, mut validity) = (Mask::filled(true, frame.rows), None);
        for &arg in args {
            let result = self.evaluate_where(arg, frame, &undecided)?;
            let neutral = if decisive { result.bools().not() } else { result.bools() };
            let open = result.validity().map_or_else(|| neutral.clone(), |valid| neutral.or(&valid.not()));
            undecided = undecided.and(&open);
            validity = Mask::both(validity.as_ref(), result.validity());
            if !undecided.any() {
                break;
            }
        }
        let validity = validity.map(|valid| valid.or(&undecided.not()));
        Ok(Vector::from(if decisive { undecided.not() } else { undecided }).and_valid(validity))
    }

    fn case(&mut self, args: &[NodeId], frame: &Frame) -> Result<Vector> {
        let (mut remaining, mut pieces) = (Mask::filled(true, frame.rows), Vec::new());
        for branch in args.chunks(2) {
            let taken = match branch {
                [condition, _] => self.select(*condition, frame, remaining.clone())?,
                _ => remaining.clone(),
            };
            if taken.any() {
                remaining = remaining.and_not(&taken);
                let result = self.evaluate_where(branch[branch.len() - 1], frame, &taken)?;
                pieces.push((taken, result));
            }
        }
        merge(&pieces)
    }

    fn coalesce(&mut self, args: &[NodeId], frame: &Frame) -> Result<Vector> {
        let (mut remaining, mut pieces) = (Mask::filled(true, frame.rows), Vec::new());
        for (at, &arg) in args.iter().enumerate() {
            let result = self.evaluate_where(arg, frame, &remaining)?;
            let taken = if at + 1 == args.len() { remaining.clone() } else { remaining.and(&result.valid_rows()) };
            remaining = remaining.and_not(&taken);
            if taken.any() {
                pieces.push((taken, result));
            }
            if !remaining.any() {
                break;
            }
        }
        merge(&pieces)
    }
}
