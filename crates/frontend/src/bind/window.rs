//! Window functions. They see the rows that are left after grouping and `HAVING`.

use std::collections::{HashMap, HashSet};
use std::mem;

use dunnart_expr::{
    ColumnId, Exclude, Expr, Frame as WindowFrame, FrameBound, FrameUnit, WindowCall, is_window_function,
};
use dunnart_plan::{Column, Plan, SortKey, Window};
use dunnart_vector::{Code, Error, Result};
use sqlparser::ast::{self, NamedWindowDefinition, NamedWindowExpr, WindowFrameBound, WindowFrameUnits, WindowType};

use super::Binder;
use super::attachment::{Attachment, attach};
use super::call::Call;
use super::scope::Clause;
use crate::limits::{MAX_WINDOWS, too_many};
use crate::parse::{Marker, locate_at, names};
use crate::refuse::{invalid, unsupported};

/// The windows of one query, each once, with their calls.
#[derive(Default)]
pub struct Windows<'a> {
    /// The `WINDOW` clause.
    pub named: &'a [NamedWindowDefinition],
    /// What the calls need joined to their input.
    pub attachments: Vec<Attachment>,
    windows: Vec<(Keys, Vec<(Column, WindowCall)>)>,
    positions: HashMap<Keys, usize>,
    known: HashMap<(usize, WindowCall), Column>,
    /// An alias binds its syntax again, and must then mean the same values even if they are volatile.
    by_syntax: HashMap<*const WindowType, Column>,
    ids: HashSet<ColumnId>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Keys {
    partition: Vec<Expr>,
    order: Vec<SortKey>,
}

impl Keys {
    fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.partition.iter().chain(self.order.iter().map(|key| &key.expr))
    }
}

impl Windows<'_> {
    pub fn count(&self) -> usize {
        self.ids.len()
    }

    pub fn gives(&self, id: ColumnId) -> bool {
        self.ids.contains(&id)
    }

    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.windows
            .iter()
            .flat_map(|(keys, calls)| keys.exprs().chain(calls.iter().flat_map(|(_, call)| call.exprs())))
    }

    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.windows.iter_mut().flat_map(|(Keys { partition, order }, calls)| {
            let keys = partition.iter_mut().chain(order.iter_mut().map(|key| &mut key.expr));
            keys.chain(calls.iter_mut().flat_map(|(_, call)| call.exprs_mut()))
        })
    }

    pub fn over(self, input: Plan) -> Plan {
        let sort_key = |key: SortKey| SortKey { expr: key.expr.ordering_key(), ..key };
        self.windows.into_iter().fold(attach(input, self.attachments), |input, (keys, calls)| {
            let partition = keys.partition.into_iter().map(Expr::ordering_key).collect();
            let order = keys.order.into_iter().map(sort_key).collect();
            Plan::Window(Box::new(Window { input, partition, order, calls, top: None }))
        })
    }
}

/// A window as it is written, with what it takes from named windows filled in.
#[derive(Default)]
pub struct Spec<'a> {
    pub partition: &'a [ast::Expr],
    pub order: &'a [ast::OrderByExpr],
    pub frame: Option<&'a ast::WindowFrame>,
    pub exclude: Option<Exclude>,
}

impl<'a> Spec<'a> {
    /// A named window may build only on those before it.
    pub fn of(over: &'a WindowType, mut named: &'a [NamedWindowDefinition]) -> Result<Self> {
        let mut spec = Self::default();
        let mut base = match over {
            WindowType::NamedWindow(name) => Some(name),
            WindowType::WindowSpec(own) => spec.inherit(own)?,
        };
        while let Some(name) = base {
            let Some(position) = named.iter().position(|definition| names(name, &definition.0.value)) else {
                let error = invalid(format!("there is no window named {:?}", name.value));
                let known = named.iter().map(|definition| definition.0.value.as_str());
                return Err(locate_at(error.with_nearest(&name.value, known), name.span.start));
            };
            base = match &named[position].1 {
                NamedWindowExpr::NamedWindow(name) => Some(name),
                NamedWindowExpr::WindowSpec(own) => spec.inherit(own)?,
            };
            named = &named[..position];
        }
        Ok(spec)
    }

    /// Takes the parts that `base` has, and gives the name of the window that it builds on in turn.
    fn inherit(&mut self, base: &'a ast::WindowSpec) -> Result<Option<&'a ast::Ident>> {
        let ast::WindowSpec { window_name, partition_by, order_by, window_frame } = base;
        let exclude = match order_by.last().and_then(|last| Marker::of(&last.expr)) {
            Some(Marker::ExcludeCurrentRow) => Some(Exclude::CurrentRow),
            Some(Marker::ExcludeGroup) => Some(Exclude::Group),
            Some(Marker::ExcludeTies) => Some(Exclude::Ties),
            _ => None,
        };
        let order = &order_by[..order_by.len() - usize::from(exclude.is_some())];
        let parts = [
            ("PARTITION BY", !self.partition.is_empty() && !partition_by.is_empty()),
            ("ORDER BY", !self.order.is_empty() && !order.is_empty()),
            ("frame", self.frame.is_some() && window_frame.is_some()),
        ];
        if let Some((part, _)) = parts.iter().find(|(_, is_in_both)| *is_in_both) {
            return Err(invalid(format!("a window cannot replace the {part} of the window that it builds on")));
        }
        self.partition = if partition_by.is_empty() { self.partition } else { partition_by };
        self.order = if order.is_empty() { self.order } else { order };
        (self.frame, self.exclude) = (self.frame.or(window_frame.as_ref()), self.exclude.or(exclude));
        Ok(window_name.as_ref())
    }
}

pub fn check_window_names(named: &[NamedWindowDefinition]) -> Result<()> {
    let mut seen = HashSet::new();
    match named.iter().map(|definition| &definition.0).find(|name| !seen.insert(name.value.to_ascii_lowercase())) {
        Some(name) => {
            let error = Error::new(Code::AlreadyExists, format!("WINDOW defines {:?} twice", name.value));
            Err(locate_at(error, name.span.start))
        }
        None => Ok(()),
    }
}

impl<'a> Binder<'a> {
    pub fn window(&mut self, syntax: &Call<'a>, over: &'a WindowType) -> Result<Expr> {
        let frame = self.frame();
        if let Some(place) = frame.clause.before_windows() {
            let error = invalid(format!("the window function {} cannot be used in {place}", syntax.name));
            let is_filter = matches!(place, "WHERE" | "HAVING");
            return Err(error.with_hint(if is_filter {
                "filter by it with QUALIFY"
            } else {
                "compute it in a subquery"
            }));
        }
        let identity = frame.variation.is_none().then_some(&raw const *over).filter(|_| frame.parameters.is_empty());
        if let Some(column) = identity.and_then(|identity| frame.windows.by_syntax.get(&identity)) {
            return Ok(column.expr());
        }
        let spec = Spec::of(over, frame.windows.named)?;
        let others = mem::take(&mut frame.attachments);
        let (keys, call) = self.in_clause(Clause::Window, |binder| {
            let keys = Keys { partition: binder.exprs(spec.partition)?, order: binder.order_keys(spec.order)? };
            let frame = binder.window_frame(&spec, &keys.order)?;
            Ok((keys, binder.window_call(syntax, frame)?))
        })?;
        let new = self.column(syntax.name.as_str(), call.ty.clone());
        let frame = self.frame();
        let windows = &mut frame.windows;
        windows.attachments.extend(mem::replace(&mut frame.attachments, others));

        let has_volatile_keys = keys.exprs().any(Expr::is_volatile);
        let position = windows.positions.get(&keys).copied().filter(|_| !has_volatile_keys).unwrap_or_else(|| {
            windows.positions.insert(keys.clone(), windows.windows.len());
            windows.windows.push((keys, Vec::new()));
            windows.windows.len() - 1
        });
        let known = windows.known.get(&(position, call.clone())).filter(|_| !call.exprs().any(Expr::is_volatile));
        let column = known.cloned().unwrap_or_else(|| {
            windows.known.insert((position, call.clone()), new.clone());
            windows.windows[position].1.push((new.clone(), call));
            windows.ids.insert(new.id);
            new
        });
        windows.by_syntax.extend(identity.map(|identity| (identity, column.clone())));
        if windows.windows.len() > MAX_WINDOWS {
            return Err(too_many(MAX_WINDOWS, "different windows in one select list"));
        }
        Ok(column.expr())
    }

    fn window_call(&mut self, syntax: &Call<'a>, frame: WindowFrame) -> Result<WindowCall> {
        let name = syntax.name.as_str();
        let is_plain = !syntax.distinct && syntax.filter.is_none() && syntax.order.is_empty();
        let aggregate = match name {
            "first" | "last" | "first_value" | "last_value" if !is_plain => name.trim_end_matches("_value"),
            _ if is_window_function(name) || matches!(name, "first" | "last") => {
                if !is_plain {
                    return Err(unsupported(format!("DISTINCT, FILTER or ORDER BY within a call of {name}")));
                }
                return WindowCall::bind(name, self.exprs(syntax.plain_arguments()?)?, syntax.ignores_nulls, frame);
            }
            _ if syntax.ignores_nulls => return Err(invalid(format!("{name} does not take IGNORE NULLS"))),
            _ => name,
        };
        Ok(WindowCall::aggregate(self.aggregate_call(aggregate, syntax)?, frame))
    }

    fn window_frame(&mut self, spec: &Spec<'a>, order: &[SortKey]) -> Result<WindowFrame> {
        let Some(ast::WindowFrame { units, start_bound, end_bound }) = spec.frame else {
            return Ok(WindowFrame::implied(!order.is_empty()));
        };
        let unit = match units {
            WindowFrameUnits::Rows => FrameUnit::Rows,
            WindowFrameUnits::Range => FrameUnit::Range,
            WindowFrameUnits::Groups => FrameUnit::Groups,
        };
        let start = self.frame_bound(start_bound)?;
        let end = end_bound.as_ref().map_or(Ok(FrameBound::CurrentRow), |end| self.frame_bound(end))?;
        let order: Vec<_> = order.iter().map(|key| (key.expr.clone(), key.descending)).collect();
        WindowFrame::bind(unit, start, end, spec.exclude.unwrap_or(Exclude::NoOthers), &order)
    }

    fn frame_bound(&mut self, bound: &'a WindowFrameBound) -> Result<FrameBound> {
        Ok(match bound {
            WindowFrameBound::CurrentRow => FrameBound::CurrentRow,
            WindowFrameBound::Preceding(None) => FrameBound::UnboundedPreceding,
            WindowFrameBound::Following(None) => FrameBound::UnboundedFollowing,
            WindowFrameBound::Preceding(Some(offset)) => FrameBound::Preceding(self.expr(offset)?),
            WindowFrameBound::Following(Some(offset)) => FrameBound::Following(self.expr(offset)?),
        })
    }
}
