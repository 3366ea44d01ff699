//! `x.f(y)`, which means `f(x, y)`.

use std::mem;

use sqlparser::ast::{self, AccessExpr, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, ObjectNamePart};

use super::names;

/// If `expr` ends in such a call, makes it a plain one. Earlier calls of the chain are left in its first argument.
pub fn unchain(expr: &mut Expr) {
    let receiver = match expr {
        Expr::Function(function) => take_qualifier(function),
        Expr::CompoundFieldAccess { root, access_chain } => {
            let is_call = |step: &AccessExpr| matches!(step, AccessExpr::Dot(Expr::Function(_)));
            let Some(last_call) = access_chain.iter().rposition(is_call) else { return };
            let after = access_chain.split_off(last_call + 1);
            let Some(AccessExpr::Dot(mut call)) = access_chain.pop() else { return };
            let receiver = accessed(mem::replace(root, Expr::value(ast::Value::Null)), mem::take(access_chain));
            prepend(&mut call, receiver);
            *expr = accessed(call, after);
            return;
        }
        _ => None,
    };
    if let Some(receiver) = receiver {
        prepend(expr, receiver);
    }
}

/// The parser reads `t.x.f()` as the call of a function with a qualified name.
fn take_qualifier(function: &mut ast::Function) -> Option<Expr> {
    let parts = &mut function.name.0;
    let path: Vec<ast::Ident> = parts.split_last()?.1.iter().filter_map(ObjectNamePart::as_ident).cloned().collect();
    let receiver = match &path[..] {
        [] => return None,
        [schema] if names(schema, "main") => return None,
        [column] => Expr::Identifier(column.clone()),
        _ => Expr::CompoundIdentifier(path),
    };
    parts.drain(..parts.len() - 1);
    Some(receiver)
}

fn accessed(root: Expr, access_chain: Vec<AccessExpr>) -> Expr {
    if access_chain.is_empty() { root } else { Expr::CompoundFieldAccess { root: Box::new(root), access_chain } }
}

fn prepend(call: &mut Expr, receiver: Expr) {
    if let Expr::Function(ast::Function { args: FunctionArguments::List(list), .. }) = call {
        list.args.insert(0, FunctionArg::Unnamed(FunctionArgExpr::Expr(receiver)));
    }
}
