//! Plans as stages. A batch passes through all nodes of a stage at once, and each node lists the kernels that it runs.

use dunnart_expr::{Expr, Program};

use super::Printer;
use crate::{HostMode, Plan, Query, Side};

pub(super) fn codegen(query: &Query, printer: &Printer) -> String {
    let mut stages = Stages { printer, done: Vec::new() };
    for (index, plan) in query.shared.iter().enumerate() {
        stages.finish(plan, vec![format!("Share ${}", index + 1)]);
    }
    stages.finish(&query.plan, Vec::new());
    let print = |(at, lines): (usize, &Vec<String>)| format!("Stage {}\n  {}", at + 1, lines.join("\n  "));
    stages.done.iter().enumerate().map(print).collect::<Vec<_>>().join("\n")
}

struct Stages<'a> {
    printer: &'a Printer<'a>,
    /// In the order in which they run.
    done: Vec<Vec<String>>,
}

impl Stages<'_> {
    /// Ends the stage that gives the rows of `plan` with the lines of `sink`, and returns its number.
    fn finish(&mut self, plan: &Plan, sink: Vec<String>) -> usize {
        let lines = self.open(plan);
        self.done.push([lines, sink].concat());
        self.done.len()
    }

    /// The lines so far of the stage that gives the rows of `plan`.
    fn open(&mut self, plan: &Plan) -> Vec<String> {
        let line = self.printer.line(plan);
        let (input, own) = match plan {
            Plan::Scan(scan) => {
                // A scan runs each conjunct by itself, in an order that it learns.
                let tests = scan.predicate.iter().flat_map(|test| self.kernels([test]));
                return step(line, tests.collect());
            }
            Plan::Values { .. } | Plan::Shared { .. } => return vec![line],
            Plan::Filter { input, predicate } => (&**input, step(line, self.test(predicate))),
            Plan::Project { input, .. } => (&**input, step(line, self.kernels(plan.exprs()))),
            Plan::Explode(explode) => {
                let mut body = self.test(&explode.predicate);
                let rows = if body.is_empty() { "each element" } else { "the elements that pass" };
                body.push(format!("copy the parent columns for {rows}"));
                let each = step("for each window of elements".to_owned(), body);
                (&explode.input, step(line, [self.kernels([&explode.list]), each].concat()))
            }
            Plan::Host(host) if host.mode != HostMode::Stateful => {
                (&host.inputs[0].0, step(line, self.kernels(plan.exprs())))
            }
            Plan::Join(join) => {
                let mut sides = [
                    (&join.left, join.keys.iter().map(|key| &key.left).collect()),
                    (&join.right, join.keys.iter().map(|key| &key.right).collect()),
                ];
                sides.rotate_left(usize::from(join.build == Side::Left));
                return self.probe(line, sides, &join.predicate);
            }
            Plan::AsOf(join) => {
                let left = join.keys.iter().map(|key| &key.left).chain([&join.left_time]).collect();
                let right = join.keys.iter().map(|key| &key.right).chain([&join.right_time]).collect();
                return self.probe(line, [(&join.left, left), (&join.right, right)], &[]);
            }
            Plan::Union { .. } | Plan::Recursive(_) | Plan::Host(_) => {
                let go_on = |input| self.finish(input, vec!["Go on without a pause".to_owned()]).to_string();
                let stages: Vec<String> = plan.inputs().into_iter().map(go_on).collect();
                let from = stages.iter().map(|stage| format!("take the rows of stage {stage}"));
                return step(line, from.chain(self.kernels(plan.exprs())).collect());
            }
            Plan::Position { input, .. } | Plan::Ascending { input, .. } => {
                (&**input, step(line, self.kernels(plan.exprs())))
            }
            Plan::Previous { .. } => return vec![line],
            Plan::Aggregate { .. }
            | Plan::GroupingSets(_)
            | Plan::Sort { .. }
            | Plan::Limit { .. }
            | Plan::Window(_) => {
                let stage = self.finish(plan.inputs()[0], step(line, self.kernels(plan.exprs())));
                return vec![format!("Read stage {stage}")];
            }
        };
        [self.open(input), own].concat()
    }

    /// Each side comes with its keys. The second is held, and the first streams past it.
    fn probe(&mut self, line: String, [probe, build]: [(&Plan, Vec<&Expr>); 2], predicate: &[Expr]) -> Vec<String> {
        let stage = self.finish(build.0, step("Hold and index".to_owned(), self.kernels(build.1)));
        let body = [self.kernels(probe.1), vec![format!("look up the rows of stage {stage}")], self.test(predicate)];
        [self.open(probe.0), step(line, body.concat())].concat()
    }

    fn test(&self, predicate: &[Expr]) -> Vec<String> {
        if predicate.is_empty() { Vec::new() } else { self.listing(&[Expr::and(predicate.to_vec())]) }
    }

    /// Nothing, if the expressions only pick columns.
    fn kernels<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<String> {
        let exprs: Vec<Expr> = exprs.into_iter().cloned().collect();
        if exprs.iter().all(|expr| expr.as_column().is_some()) { Vec::new() } else { self.listing(&exprs) }
    }

    fn listing(&self, exprs: &[Expr]) -> Vec<String> {
        let inputs = Vec::from_iter(crate::exprs::columns_of(exprs));
        match Program::compile(exprs, &inputs) {
            Ok(program) => program.listing(&|id| self.printer.name(id)),
            Err(error) => vec![format!("fails: {}", error.message)],
        }
    }
}

/// A heading, with its body indented below it.
fn step(heading: String, body: Vec<String>) -> Vec<String> {
    std::iter::once(heading).chain(body.into_iter().map(|line| format!("  {line}"))).collect()
}
