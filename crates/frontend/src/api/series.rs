//! The checked arguments of `shift`, `windowedTransform` and `patternRecognize`.

use std::ops::ControlFlow;

use dunnart_expr::Expr;
use dunnart_vector::{Code, Error, Result};
use sqlparser::ast::{self, WindowFrameBound};

use super::expr::Translator;
use super::methods::each_once;
use super::over::put_over;
use super::wire::{self, Shape, Span};
use super::{Select, bad_argument, column, order, sort_key};
use crate::literal;
use crate::parse::{exact, is_exact};

const MAX_EVENTS: usize = 100;

#[derive(Debug)]
pub struct Shift {
    pub count: i64,
    pub by: Vec<String>,
    pub columns: Option<Vec<String>>,
    pub fill: Expr,
    pub fills: Vec<(String, Expr)>,
}

impl Shift {
    pub fn new(wire::Shift { count, by, columns, fill, fills, input: _ }: wire::Shift) -> Result<Self> {
        columns.iter().try_for_each(|columns| each_once("shift", columns))?;
        let fills = fills.into_iter().map(|(name, value)| Ok((name, literal::from_wire(&value)?)));
        Ok(Self { count, by, columns, fill: literal::from_wire(&fill)?, fills: fills.collect::<Result<_>>()? })
    }
}

#[derive(Debug)]
pub struct Windowed {
    pub shape: Shape,
    pub time: String,
    pub keys: Vec<String>,
    pub on_event: bool,
    /// Gives the time, the keys and the aggregates. It reads the hidden columns below, which the binder adds.
    pub select: Select,
}

impl Windowed {
    /// The table of the hidden columns.
    pub const TABLE: &str = "window";
    /// The time of the row, as an integer.
    pub const TICK: &str = "window_tick";
    /// The first tick of the row's window.
    pub const START: &str = "window_start";
    /// For a sliding window, in place of the start: how many ticks it reaches back.
    pub const REACH: &str = "window_reach";

    pub fn new(windowed: wire::Windowed, translator: &mut Translator) -> Result<Self> {
        let wire::Windowed { shape, time, keys, aggregates, on_event, input: _ } = windowed;
        each_once("the window", [&time].into_iter().chain(&keys).chain(aggregates.iter().map(|(name, _)| name)))?;
        let hidden = |name| ast::Expr::CompoundIdentifier(vec![exact(Self::TABLE), exact(name)]);
        let slides = matches!(shape, Shape::Sliding { .. });
        let start = (!slides).then(|| hidden(Self::START));
        let groups: Vec<ast::Expr> = start.into_iter().chain(keys.iter().map(|key| column(key))).collect();

        let mut aggregates = translator.named(aggregates)?;
        let (label, select) = if on_event {
            let window = ast::WindowSpec {
                window_name: None,
                partition_by: groups,
                order_by: vec![sort_key(hidden(Self::TICK), false, false)],
                window_frame: slides.then(|| ast::WindowFrame {
                    units: ast::WindowFrameUnits::Range,
                    start_bound: WindowFrameBound::Preceding(Some(Box::new(hidden(Self::REACH)))),
                    end_bound: Some(WindowFrameBound::CurrentRow),
                }),
            };
            for (_, aggregate) in &mut aggregates {
                put_over(aggregate, &mut || Ok(window.clone()))?;
            }
            (column(&time), Select::default())
        } else {
            let order_by = Some(order(groups.iter().map(|key| sort_key(key.clone(), false, false)).collect()));
            (hidden(Self::START), Select { group_by: Some(groups), order_by, ..Select::default() })
        };
        let named = [(time.clone(), label)].into_iter().chain(keys.iter().map(|key| (key.clone(), column(key))));
        let select = Select { items: Some(super::aliased(named.chain(aggregates))), ..select };
        Ok(Self { shape, time, keys, on_event, select })
    }
}

#[derive(Debug)]
pub struct Pattern {
    pub time: String,
    pub events: Vec<(String, Option<ast::Expr>)>,
    pub max_span: Span,
    pub keys: Vec<String>,
}

impl Pattern {
    pub const OUTPUTS: [&str; 3] = ["event_number", "first_event_timestamp", "last_event_timestamp"];

    pub fn new(pattern: wire::Pattern, translator: &mut Translator) -> Result<Self> {
        let wire::Pattern { time, events, max_span, keys, input: _ } = pattern;
        if events.len() > MAX_EVENTS {
            return Err(Error::new(Code::LimitExceeded, format!("a pattern has at most {MAX_EVENTS} events")));
        }
        // SQL text ignores case, so it could not tell such names apart.
        each_once("the pattern", &events.iter().map(|(name, _)| name.to_lowercase()).collect::<Vec<_>>())?;
        each_once("the result", Self::OUTPUTS.map(String::from).iter().chain(&keys))?;
        if keys.contains(&time) {
            return Err(bad_argument(format!("{time:?} cannot be both the time of a pattern and one of its keys")));
        }
        let names: Vec<&str> = events.iter().map(|(name, _)| name.as_str()).collect();
        let event = |(name, id): &(String, Option<wire::ExprId>)| {
            let mut condition = id.map(|id| translator.expr(id)).transpose()?;
            condition.iter_mut().for_each(|condition| qualify(condition, &names));
            Ok((name.clone(), condition))
        };
        Ok(Self { time, events: events.iter().map(event).collect::<Result<_>>()?, max_span, keys })
    }
}

/// Has `col('dip.price')` mean what `dip.price` does in SQL, where `dip` is one of `events`.
fn qualify(condition: &mut ast::Expr, events: &[&str]) {
    let _: ControlFlow<()> = ast::visit_expressions_mut(condition, |expr| {
        if let ast::Expr::Identifier(name) = expr
            && is_exact(name)
            && name.value.split_once('.').is_some_and(|(event, _)| events.contains(&event))
        {
            *expr = ast::Expr::CompoundIdentifier(name.value.split('.').map(exact).collect());
        }
        ControlFlow::Continue(())
    });
}
