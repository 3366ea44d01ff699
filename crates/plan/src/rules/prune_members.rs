//! Narrows the columns of a scan to the members of structs that are read, at any depth.
//!
//! ```text
//! Project [item.price]                 Project [item.price]
//!   Explode items AS item        =>      Explode items AS item
//!     Scan orders [items]                  Scan orders [items{price}]
//! ```
//!
//! A struct stays whole wherever it is used as a value: given out, compared, grouped by or handed to a function.

use std::collections::BTreeMap;
use std::sync::Arc;

use dunnart_expr::{ColumnId, Expr, HigherOrder, Kind};
use dunnart_vector::{DataType, Field, Storage};
use foldhash::HashMap;

use crate::{Column, ColumnIds, Plan, Query, Scan};

pub fn apply(query: &mut Query) {
    let scans_struct = |node: &Plan| matches!(node, Plan::Scan(scan) if scan.columns.iter().any(|(column, _)| has_members(&column.ty)));
    if !query.nodes().any(scans_struct) {
        return;
    }
    let mut pruner = Pruner { uses: HashMap::default(), types: HashMap::default(), ids: &mut query.ids };
    pruner.uses.extend(query.output.iter().map(|column| (column.id, Use::Whole)));
    // Every reader is visited before what it reads.
    query.shared.iter().chain([&query.plan]).rev().flat_map(Plan::walk).for_each(|node| pruner.note_reads(node));
    for plan in query.shared.iter_mut().chain([&mut query.plan]) {
        plan.visit_up(&mut |node| pruner.narrow(node));
    }
}

fn has_members(ty: &DataType) -> bool {
    if let DataType::List(element) = ty { has_members(element) } else { matches!(ty, DataType::Struct(_)) }
}

/// What is read of a value. For a list, it is what is read of its elements.
#[derive(Clone)]
enum Use {
    Whole,
    /// Besides these, only whether it is null and how long its lists are.
    Members(BTreeMap<Arc<str>, Use>),
}

impl Use {
    const SHAPE: Use = Use::Members(BTreeMap::new());

    fn add(&mut self, more: Use) {
        match (&mut *self, more) {
            (Use::Members(own), Use::Members(more)) => {
                more.into_iter().for_each(|(name, more)| own.entry(name).or_insert(Use::SHAPE).add(more));
            }
            _ => *self = Use::Whole,
        }
    }

    fn narrowed(&self, ty: &DataType) -> DataType {
        match (self, ty) {
            (Use::Members(_), DataType::List(element)) => DataType::List(self.narrowed(element).into()),
            (Use::Members(members), DataType::Struct(fields)) => {
                let narrowed = |field: &Field, own: &Use| Field::new(Arc::clone(&field.name), own.narrowed(&field.ty));
                if members.is_empty() {
                    // A file tells the shape only through some member, and numbers cost least to read.
                    let cheapest = fields.iter().min_by_key(|field| field.ty.storage() != Storage::Int);
                    return DataType::Struct(cheapest.into_iter().map(|field| narrowed(field, self)).collect());
                }
                let read = fields.iter().filter_map(|field| Some(narrowed(field, members.get(&field.name)?)));
                DataType::Struct(read.collect())
            }
            _ => ty.clone(),
        }
    }
}

/// How a function reaches into its first argument.
enum Reach<'a> {
    Member(&'a Field),
    Element,
    Shape,
}

fn reach(expr: &Expr) -> Option<Reach<'_>> {
    match (&expr.kind, &expr.args.first()?.ty) {
        (Kind::IsNull, _) => Some(Reach::Shape),
        (Kind::Call(function), DataType::List(_)) if function.name == "len" => Some(Reach::Shape),
        (Kind::Call(function), DataType::List(_)) if function.name == "list_extract" => Some(Reach::Element),
        (_, DataType::Struct(fields)) => expr.as_field().map(|(_, at)| Reach::Member(&fields[at])),
        _ => None,
    }
}

struct Pruner<'a> {
    uses: HashMap<ColumnId, Use>,
    /// Of the columns that have been narrowed.
    types: HashMap<ColumnId, DataType>,
    ids: &'a mut ColumnIds,
}

impl Pruner<'_> {
    fn use_of(&self, column: &Column) -> Use {
        self.uses.get(&column.id).cloned().unwrap_or(Use::SHAPE)
    }

    fn note_reads(&mut self, plan: &Plan) {
        match plan {
            Plan::Project { columns, .. } => {
                columns.iter().for_each(|(column, expr)| self.read(expr, self.use_of(column)))
            }
            Plan::Explode(explode) => {
                explode.predicate.iter().for_each(|test| self.read(test, Use::Whole));
                self.read(&explode.list, self.use_of(&explode.element));
            }
            Plan::Union { inputs, .. } => {
                self.uses.extend(inputs.iter().flat_map(|(_, sources)| sources).map(|id| (*id, Use::Whole)));
            }
            Plan::Recursive(recursive) => {
                self.uses.extend(recursive.seed.1.iter().chain(&recursive.step.1).map(|id| (*id, Use::Whole)));
            }
            Plan::Shared { columns, .. } => {
                for (column, source) in columns {
                    self.read(&Expr::column(*source, column.ty.clone()), self.use_of(column));
                }
            }
            _ => plan.exprs().into_iter().for_each(|expr| self.read(expr, Use::Whole)),
        }
    }

    /// Notes that `used` is read of the value of `expr`.
    fn read(&mut self, expr: &Expr, used: Use) {
        if let Some(id) = expr.as_column() {
            return self.uses.entry(id).or_insert(Use::SHAPE).add(used);
        }
        let Some((first, rest)) = expr.args.split_first() else { return };
        let of_first = match reach(expr) {
            Some(Reach::Member(field)) => Use::Members([(Arc::clone(&field.name), used)].into()),
            Some(Reach::Element) => used,
            Some(Reach::Shape) => Use::SHAPE,
            None => match self.opened(expr) {
                Some((function, element, body)) => {
                    self.read(&body, if function == HigherOrder::Transform { used.clone() } else { Use::Whole });
                    let mut of_elements = self.use_of(&element);
                    of_elements.add(if function == HigherOrder::Filter { used } else { Use::SHAPE });
                    return self.read(first, of_elements);
                }
                None => Use::Whole,
            },
        };
        self.read(first, of_first);
        rest.iter().for_each(|arg| self.read(arg, Use::Whole));
    }

    /// For a lambda that reads no index or accumulator: its body in terms of a new column for the element.
    fn opened(&mut self, expr: &Expr) -> Option<(HigherOrder, Column, Expr)> {
        let lambda = expr.as_lambda()?;
        let element = self.ids.column("element", expr.args[0].ty.element()?);
        let body = lambda.body(&element.expr(), &expr.args)?;
        Some((lambda.function, element, body))
    }

    fn narrow(&mut self, plan: &mut Plan) {
        match plan {
            Plan::Scan(scan) => self.narrow_scan(scan),
            Plan::Shared { columns, .. } => {
                for (column, source) in columns {
                    self.set_type(column, self.types.get(source).unwrap_or(&column.ty).clone());
                }
            }
            Plan::Explode(explode) => {
                self.retype(&mut explode.list);
                self.set_type(&mut explode.element, explode.list.ty.element().expect("a list has elements"));
            }
            _ => {}
        }
        plan.exprs_mut().into_iter().for_each(|expr| self.retype(expr));
        if let Plan::Project { columns, .. } = plan {
            columns.iter_mut().for_each(|(column, expr)| self.set_type(column, expr.ty.clone()));
        }
    }

    fn narrow_scan(&mut self, scan: &mut Scan) {
        let mut uses = BTreeMap::new();
        scan.columns.iter().for_each(|(column, at)| uses.entry(*at).or_insert(Use::SHAPE).add(self.use_of(column)));
        let mut fields = scan.table.fields().to_vec();
        uses.into_iter().for_each(|(at, used)| fields[at].ty = used.narrowed(&fields[at].ty));
        if fields != scan.table.fields()
            && let Some(table) = scan.table.narrowed(fields.into())
        {
            scan.columns.iter_mut().for_each(|(column, at)| self.set_type(column, table.fields()[*at].ty.clone()));
            scan.table = table;
        }
    }

    fn set_type(&mut self, column: &mut Column, ty: DataType) {
        if column.ty != ty {
            self.types.insert(column.id, ty.clone());
            column.ty = ty;
        }
    }

    /// Follows the new types of columns up through `expr`.
    fn retype(&mut self, expr: &mut Expr) {
        if let Some(ty) = expr.as_column().and_then(|id| self.types.get(&id)) {
            expr.ty = ty.clone();
        }
        expr.args.iter_mut().for_each(|arg| self.retype(arg));
        match reach(expr) {
            Some(Reach::Member(field)) => expr.ty = field.ty.clone(),
            Some(Reach::Element) => expr.ty = expr.args[0].ty.element().expect("a list has elements"),
            _ if expr.args.iter().any(|arg| has_members(&arg.ty)) => self.rebind(expr),
            _ => {}
        }
    }

    /// The body of a lambda knows the types of its list and of what it captures, so it is bound again.
    fn rebind(&mut self, expr: &mut Expr) {
        let Some((function, element, mut body)) = self.opened(expr) else { return };
        self.retype(&mut body);
        let list = expr.args[0].clone();
        *expr = Expr::lambda_call(function, list, None, &[element.id], 0, &mut |_| Ok(body.clone()))
            .expect("it was bound before");
    }
}
