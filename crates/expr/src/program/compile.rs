//! Turns expressions into nodes, sharing their common parts and fusing tests of one value.

use std::sync::Arc;

use dunnart_vector::{Bounds, Code, DataType, Error, Result, Storage, Value, Vector};
use foldhash::HashMap;

use super::Program;
use super::node::{Kernel, Member, Node, NodeId, Op, Operation, Place, Reads, Source, Traits};
use crate::compare::{compare, in_range, same};
use crate::lambda::FIRST_CAPTURE;
use crate::set::Set;
use crate::{ColumnId, Comparison, Expr, Kind, cast};

/// Compiling and evaluating recurse, and this many levels fit a worker's stack with room to spare.
const MAX_DEPTH: usize = 10_000;

pub(super) struct Compiler<'a> {
    inputs: &'a [ColumnId],
    nodes: Vec<Node>,
    members: Vec<Member>,
    known: HashMap<(Kind, Vec<NodeId>, DataType, bool), NodeId>,
    depth: usize,
}

impl<'a> Compiler<'a> {
    pub fn new(inputs: &'a [ColumnId], depth: usize) -> Self {
        Self { inputs, nodes: Vec::new(), members: Vec::new(), known: HashMap::default(), depth }
    }

    /// Gives a slot to each result that is shared.
    pub fn finish(mut self, outputs: Arc<[NodeId]>) -> Program {
        let mut users = vec![0; self.nodes.len()];
        outputs.iter().for_each(|&output| users[output] += 1);
        let mut slots = 0;
        for (id, node) in self.nodes.iter_mut().enumerate().rev() {
            if users[id] > 1 && !matches!(node.op, Op::Literal(_)) {
                node.slot = Some(slots);
                slots += 1;
            }
            if users[id] > 0 {
                node.args.iter().for_each(|&arg| users[arg] += 1);
            }
        }
        Program { nodes: self.nodes.into(), outputs, members: self.members.into(), slots }
    }

    pub fn add(&mut self, expr: &Expr) -> Result<NodeId> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            let message = format!("an expression is nested more than {MAX_DEPTH} levels deep");
            return Err(Error::new(Code::LimitExceeded, message).with_hint("compute it in several steps"));
        }
        let id = match expr.kind {
            Kind::And => self.conjuncts(&expr.args).and_then(|args| self.intern(&expr.kind, args, &expr.ty, false)),
            Kind::Or => self.disjuncts(&expr.args).and_then(|args| self.intern(&expr.kind, args, &expr.ty, false)),
            Kind::Case if chooses_among_strings(expr) => self.coded_case(expr),
            _ => {
                let args: Vec<_> = expr.args.iter().map(|arg| self.add(arg)).collect::<Result<_>>()?;
                match expr.as_field().and_then(|(_, at)| self.member(args[0], at)) {
                    Some(member) => Ok(member),
                    None => self.intern(&expr.kind, args, &expr.ty, expr.can_fail_itself()),
                }
            }
        };
        self.depth -= 1;
        id
    }

    /// A field as a column of its own, if `parent` is a column.
    fn member(&mut self, parent: NodeId, at: usize) -> Option<NodeId> {
        let Node { op: Op::Column(place), ty: DataType::Struct(fields), source, .. } = &self.nodes[parent] else {
            return None;
        };
        if let Some(known) = self.members.iter().position(|member| *member == (*place, at)) {
            return self.nodes.iter().position(|node| matches!(node.op, Op::Column(Place::Member(it)) if it == known));
        }
        let source = match source {
            Source::Kind(Kind::Column(id)) => Source::Field(*id, format!(".{}", fields[at].name)),
            Source::Field(id, path) => Source::Field(*id, format!("{path}.{}", fields[at].name)),
            _ => return None,
        };
        let (column, ty) = (Op::Column(Place::Member(self.members.len())), fields[at].ty.clone());
        self.members.push((*place, at));
        Some(self.push(column, source, Vec::new(), ty))
    }

    /// Constant bounds on one integer become a single test of a range, where the first of them stood.
    fn conjuncts(&mut self, exprs: &[Expr]) -> Result<Vec<NodeId>> {
        let mut args = Vec::new();
        let mut ranges = HashMap::<NodeId, (usize, Bounds)>::default();
        for expr in exprs {
            let range =
                against_literal(expr).and_then(|(value, test, literal)| Some((value, test.range(literal.as_int()?)?)));
            let Some((value, range)) = range.filter(|(value, _)| !value.is_volatile()) else {
                args.push(self.add(expr)?);
                continue;
            };
            let value = self.add(value)?;
            let (at, both) = ranges.entry(value).or_insert((args.len(), range));
            *both = Bounds::new(both.min.max(range.min), both.max.min(range.max));
            let range = *both;
            let test =
                self.test(vec![value], true, Box::new(move |call| Ok(in_range(&call.args[0].ints(), range).into())));
            let test = self.push(Op::Apply(test), Source::Range(range), vec![value], DataType::Boolean);
            if *at == args.len() { args.push(test) } else { args[*at] = test }
        }
        Ok(args)
    }

    /// Equalities of one value with constants become a single test of a set, where the first of them stood.
    fn disjuncts(&mut self, exprs: &[Expr]) -> Result<Vec<NodeId>> {
        let mut args = Vec::new();
        let mut sets = HashMap::<NodeId, (usize, Vec<Value>)>::default();
        for expr in exprs {
            let (value, members) = match (&expr.kind, against_literal(expr)) {
                (Kind::In(members), _) => (&expr.args[0], &members[..]),
                (_, Some((value, Comparison::Eq, literal))) => (value, std::slice::from_ref(literal)),
                _ => {
                    args.push(self.add(expr)?);
                    continue;
                }
            };
            let value = self.add(value)?;
            let (at, all) = sets.entry(value).or_insert((args.len(), Vec::new()));
            all.extend_from_slice(members);
            if *at == args.len() {
                args.push(value);
            }
        }
        for (value, (at, mut members)) in sets {
            members.sort_unstable();
            args[at] = self.intern(&Kind::In(members.into()), vec![value], &DataType::Boolean, false)?;
        }
        Ok(args)
    }

    /// Chooses among codes instead, and so gives a dictionary.
    fn coded_case(&mut self, expr: &Expr) -> Result<NodeId> {
        let (mut args, mut entries) = (Vec::new(), Vec::new());
        for branch in expr.args.chunks(2) {
            if let [condition, _] = branch {
                args.push(self.add(condition)?);
            }
            args.push(self.add(&Expr::literal(Value::Int(entries.len() as i128), DataType::Int32))?);
            entries.extend(branch[branch.len() - 1].as_literal().cloned());
        }
        let codes = self.intern(&Kind::Case, args, &DataType::Int32, false)?;
        let decode = Op::Decode(Arc::new(Vector::from_values(&expr.ty, &entries)?));
        Ok(self.push(decode, Source::Entries(entries), vec![codes], expr.ty.clone()))
    }

    fn intern(&mut self, kind: &Kind, args: Vec<NodeId>, ty: &DataType, can_fail: bool) -> Result<NodeId> {
        // The two zeros are equal as values, but do not divide or print alike.
        let is_negative = matches!(kind, Kind::Literal(Value::Float(value)) if value.is_sign_negative());
        let key = (kind.clone(), args.clone(), ty.clone(), is_negative);
        if let Some(&id) = self.known.get(&key) {
            return Ok(id);
        }
        let op = self.op(kind, args.clone(), ty, can_fail)?;
        let id = self.push(op, Source::Kind(kind.clone()), args, ty.clone());
        if !self.nodes[id].traits.volatile {
            self.known.insert(key, id);
        }
        Ok(id)
    }

    fn op(&self, kind: &Kind, args: Vec<NodeId>, ty: &DataType, can_fail: bool) -> Result<Op> {
        let operation = match *kind {
            Kind::Column(id) => {
                let position = self.inputs.iter().position(|input| *input == id);
                return position
                    .map(|position| Op::Column(Place::Input(position)))
                    .ok_or_else(|| Error::internal(format!("{id:?} is not among the inputs")));
            }
            Kind::Literal(ref value) => return Ok(Op::Literal(Vector::constant(ty, value, 1)?)),
            Kind::And | Kind::Or => return Ok(Op::Connective { decisive: *kind == Kind::Or }),
            Kind::Case => return Ok(Op::Case),
            Kind::Coalesce => return Ok(Op::Coalesce),
            Kind::Lambda(ref lambda) => {
                let columns = (0..FIRST_CAPTURE + lambda.captures(&args).len()).map(|at| ColumnId(at as u32));
                let body = std::slice::from_ref(&lambda.body);
                let body = Program::compile_within(self.depth, body, &columns.collect::<Vec<_>>())?;
                return Ok(Op::Lambda(Arc::clone(lambda), body));
            }
            Kind::Compare(comparison) => self.test(
                args,
                true,
                Box::new(move |call| Ok(compare(comparison, &call.args[0], &call.args[1]).into())),
            ),
            Kind::Same => self.test(args, false, Box::new(|call| Ok(same(&call.args[0], &call.args[1]).into()))),
            Kind::Not => self.test(args, true, Box::new(|call| Ok(call.args[0].bools().not().into()))),
            Kind::IsNull => self.test(args, false, Box::new(|call| Ok(call.args[0].valid_rows().not().into()))),
            Kind::In(ref members) => {
                let set = Set::new(members);
                self.test(args, true, Box::new(move |call| Ok(set.test(&call.args[0]).into())))
            }
            Kind::Cast { or_null } => {
                let kernel: Kernel = Box::new(move |call| cast::cast(&call.args[0], &call.types[0], call.ty, or_null));
                let plain = self.test(args, true, kernel);
                Operation { ty: ty.clone(), can_fail, cheap: plain.cheap && has_fixed_width(ty), ..plain }
            }
            Kind::Call(function) => Operation {
                name: function.name,
                ty: ty.clone(),
                can_fail,
                volatile: function.volatile,
                cheap: function.cheap,
                ..self.test(args, function.strict, Box::new(function.run))
            },
        };
        Ok(Op::Apply(operation))
    }

    /// An operation that gives a boolean and never fails.
    fn test(&self, args: Vec<NodeId>, strict: bool, kernel: Kernel) -> Operation {
        let types: Vec<_> = args.into_iter().map(|arg| self.nodes[arg].ty.clone()).collect();
        let cheap = types.iter().all(has_fixed_width);
        Operation { name: "", kernel, types, ty: DataType::Boolean, strict, can_fail: false, volatile: false, cheap }
    }

    fn push(&mut self, op: Op, source: Source, args: Vec<NodeId>, ty: DataType) -> NodeId {
        let below = || args.iter().map(|&arg| self.nodes[arg].traits);
        let mut traits = Traits {
            reads: below().fold(Reads::Nothing, |reads, arg| reads.and(arg.reads)),
            keeps_nulls: false,
            can_fail: below().any(|arg| arg.can_fail),
            volatile: below().any(|arg| arg.volatile),
            cheap: below().all(|arg| arg.cheap),
        };
        match &op {
            Op::Column(place) => (traits.reads, traits.keeps_nulls) = (Reads::One(*place), true),
            Op::Literal(_) | Op::Decode(_) => {}
            Op::Apply(operation) => {
                traits.keeps_nulls = operation.strict && below().any(|arg| arg.keeps_nulls);
                traits.can_fail |= operation.can_fail;
                traits.volatile |= operation.volatile;
                traits.cheap &= operation.cheap && !operation.volatile;
            }
            Op::Lambda(lambda, _) => {
                traits.keeps_nulls = self.nodes[args[0]].traits.keeps_nulls;
                traits.can_fail |= lambda.can_fail;
                traits.volatile |= lambda.volatile;
                traits.cheap = false;
            }
            Op::Connective { .. } | Op::Case | Op::Coalesce => {
                traits.keeps_nulls = below().all(|arg| arg.keeps_nulls);
                // These retry what fails, and retries within retries would double at each level.
                traits.cheap &= !traits.can_fail;
            }
        }
        self.nodes.push(Node { op, source, args, ty, traits, slot: None });
        self.nodes.len() - 1
    }
}

fn has_fixed_width(ty: &DataType) -> bool {
    matches!(ty.storage(), Storage::Bool | Storage::Int | Storage::Float)
}

/// A comparison as `value <comparison> literal`, where the literal is not null.
fn against_literal(expr: &Expr) -> Option<(&Expr, Comparison, &Value)> {
    let (Kind::Compare(comparison), [left, right]) = (&expr.kind, &expr.args[..]) else { return None };
    let as_written = right.as_literal().map(|literal| (left, *comparison, literal));
    as_written.or_else(|| Some((right, comparison.flipped(), left.as_literal()?))).filter(|found| !found.2.is_null())
}

fn chooses_among_strings(case: &Expr) -> bool {
    let gives_literal = |branch: &[Expr]| branch[branch.len() - 1].as_literal().is_some();
    case.ty.storage() == Storage::Bytes && case.args.chunks(2).all(gives_literal)
}
