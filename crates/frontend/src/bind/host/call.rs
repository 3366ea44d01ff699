//! A host function within an expression. The call becomes a node below it, whose column the expression reads.

use std::sync::Arc;

use dunnart_expr::Expr;
use dunnart_plan::{Column, Host, HostMode, Plan};
use dunnart_vector::{Code, DataType, Error, Field, HostFunction, Result};
use sqlparser::ast::{self, FunctionArg, FunctionArgExpr};

use super::guard::Guarded;
use crate::bind::Binder;
use crate::bind::attachment::{Attachment, only_if};
use crate::bind::generator::Outputs;
use crate::bind::types::data_type;
use crate::parse::plain_arguments;
use crate::{NamedFunction, Signature};

pub struct HostCall {
    id: u32,
    function: Arc<dyn HostFunction>,
    pub args: Vec<Expr>,
    /// The conjuncts that a row must meet for the function to see it. Other rows get null.
    pub guard: Vec<Expr>,
    pub column: Column,
}

impl HostCall {
    pub fn over(self, input: Plan) -> Plan {
        let Self { mut function, mut args, guard, column, id: _ } = self;
        if !guard.is_empty() {
            let guard = Expr::and(guard);
            // An argument may fail too, on the rows that the guard keeps out.
            for arg in args.iter_mut().filter(|arg| arg.can_fail()) {
                *arg = only_if(&guard, arg);
            }
            args.push(guard);
            function = Arc::new(Guarded { function, returns: column.ty.clone() });
        }
        Plan::Host(Box::new(Host {
            inputs: vec![(input, args)],
            function,
            columns: vec![column],
            mode: HostMode::Append,
        }))
    }
}

impl<'a> Binder<'a> {
    pub fn named_host_call(&mut self, name: &str, function: NamedFunction, args: &[&'a ast::Expr]) -> Result<Expr> {
        let NamedFunction { id, parameters, returns } = function;
        let mut args = self.exprs(args.iter().copied())?;
        if let Some(parameters) = parameters {
            if parameters.len() != args.len() {
                let message = format!("{name} takes {} arguments, but was given {}", parameters.len(), args.len());
                return Err(Error::new(Code::TypeMismatch, message));
            }
            args = args.into_iter().zip(&parameters).map(|(arg, ty)| arg.coerce(ty)).collect::<Result<_>>()?;
        }
        let named = args.into_iter().enumerate().map(|(index, arg)| (format!("column{index}").into(), arg));
        self.host_call(id, name, named.collect(), returns)
    }

    /// The call that the API writes as `function(CAST(id AS returns))(args)`, with `*` for every column.
    pub fn api_host_call(&mut self, parameters: &[FunctionArg], args: &'a [FunctionArg]) -> Result<Expr> {
        let misread = || Error::internal("a host function has no id");
        let [ast::Expr::Cast { expr: id, data_type: returns, .. }] = plain_arguments(parameters)?[..] else {
            return Err(misread());
        };
        let mut named = Outputs::new();
        for arg in args {
            match arg {
                FunctionArg::Named { name, arg: FunctionArgExpr::Expr(value), .. } => {
                    named.push((name.value.as_str().into(), self.expr(value)?));
                }
                FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) => {
                    let input = self.frames.last().map_or(&[][..], |frame| &frame.columns);
                    named.push((self.name_of(value, input), self.expr(value)?));
                }
                _ => named.extend(self.frame().columns.iter().map(|own| (own.column.name.clone(), own.column.expr()))),
            }
        }
        self.state.meter.charge(named.len())?;
        self.host_call(id.to_string().parse().map_err(|_| misread())?, "result", named, data_type(returns)?)
    }

    fn host_call(&mut self, id: u32, name: &str, args: Outputs, returns: DataType) -> Result<Expr> {
        let fields = args.iter().map(|(name, arg)| Field::new(Arc::clone(name), arg.ty.clone())).collect();
        let args: Vec<Expr> = args.into_iter().map(|(_, arg)| arg).collect();
        let frame = self.frame();
        // The same call in `GROUP BY` and in the select list is one value.
        let is_key = |call: &&HostCall| call.id == id && call.args == args && frame.keys.contains(&call.column.expr());
        if let Some(key) = frame.before_grouping.iter().filter_map(Attachment::host_call).find(is_key) {
            return Ok(key.column.expr());
        }
        let signature = Signature { inputs: vec![fields], output: vec![Field::new(name, returns.clone())] };
        let (function, column) = (self.catalog.function(id, signature)?, self.column(name, returns));
        let value = column.expr();
        self.frame().attachments.push(HostCall { id, function, args, guard: Vec::new(), column }.into());
        Ok(value)
    }
}
