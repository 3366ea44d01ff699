//! Functions in `FROM`, and samples of its rows.

use dunnart_expr::Expr;
use dunnart_plan::Plan;
use dunnart_vector::{Code, DataType, Error, Result, Value};
use sqlparser::ast;

use super::Binder;
use super::attachment::attach;
use super::from::aliased_function;
use super::relation::Relation;
use super::scope::Clause;
use crate::parse::{called, plain_arguments};
use crate::refuse::{refuse, unsupported};
use crate::wire::SampleSize;
use crate::write::Origin;

impl<'a> Binder<'a> {
    /// `name` is in lower case.
    pub fn table_function(
        &mut self,
        name: &str,
        args: &'a [ast::FunctionArg],
        with_ordinality: bool,
        alias: Option<&ast::TableAlias>,
    ) -> Result<Relation> {
        const PLACE: &str = "the arguments of a table function";
        let syntax = plain_arguments(args)?;
        let ((args, frame), is_lateral) = self.noting_outer_reads(|binder| {
            binder.within(Vec::new(), Clause::Rows(PLACE), |binder| binder.exprs(syntax))
        })?;
        let is_of_moments = args.len() == 3 && args.iter().any(|arg| !arg.ty.is_numeric() && arg.ty != DataType::Null);
        if matches!(name, "range" | "generate_series") && (is_lateral || is_of_moments || with_ordinality) {
            // The function of the same name that gives a list does these.
            let explosion = self.explosion(name, Expr::call(name, args)?, false)?;
            let input = attach(Plan::one_row(), frame.attachments);
            return aliased_function(self.elements(input, explosion, name, with_ordinality)?, alias, name, true);
        }
        refuse(&with_ordinality, &format!("{name} WITH ORDINALITY"))?;
        let types: Vec<DataType> = args.iter().map(|arg| arg.ty.clone()).collect();
        let values = if args.iter().flat_map(Expr::columns).next().is_none() {
            args.iter().map(Expr::evaluate_constant).collect::<Result<_>>()?
        } else {
            let all = Expr::pack(args.into_iter().zip(0..).map(|(arg, at)| (format!("v{at}").into(), arg)).collect());
            match self.settled(all, frame.attachments, PLACE)?.evaluate_constant()? {
                Value::Struct(values) => values.to_vec(),
                _ => return Err(Error::internal("the arguments of a table function are no struct")),
            }
        };
        let args: Vec<_> = values.into_iter().zip(types).collect();
        let mut relation = self.scan(name, self.catalog.table_function(name, &args)?)?;
        if matches!(name, "range" | "generate_series") {
            let args = args.iter().map(|(value, _)| value.as_int()).collect::<Option<_>>().unwrap_or_default();
            relation = self.noting(relation, || Origin::Series { args, includes_end: name != "range" });
        }
        let has_one_column = relation.columns.len() == 1;
        aliased_function(relation, alias, name, has_one_column)
    }

    pub fn table_sample(&mut self, input: Relation, sample: Option<&'a ast::TableSampleKind>) -> Result<Relation> {
        let Some(ast::TableSampleKind::BeforeTableAlias(sample) | ast::TableSampleKind::AfterTableAlias(sample)) =
            sample
        else {
            return Ok(input);
        };
        // Respelling has put all of a `TABLESAMPLE` into its size.
        let call = sample.quantity.as_ref().and_then(|quantity| called(&quantity.value));
        match call.filter(|_| sample.modifier == ast::TableSampleModifier::TableSample) {
            Some((_, args)) if sample.offset.is_none() && sample.seed.is_none() => self.sampled(input, args),
            _ => Err(unsupported(sample.to_string().trim()).with_hint("write USING SAMPLE 10 PERCENT, or 100 ROWS")),
        }
    }

    /// `args` are the size, its unit and perhaps a seed.
    pub fn sampled(&mut self, input: Relation, args: &'a [ast::FunctionArg]) -> Result<Relation> {
        let args = plain_arguments(args)?.into_iter().map(|arg| self.constant(arg, "a sample"));
        let args = args.collect::<Result<Vec<_>>>()?;
        let misfit = |what: &str| Error::new(Code::InvalidArgument, format!("a sample needs {what}"));
        let value = |at: usize, ty| args[at].clone().cast(&ty)?.evaluate_constant();
        let size = if args[1].as_literal().and_then(Value::as_text) == Some("percent") {
            let Value::Float(percent @ 0.0..=100.0) = value(0, DataType::Float64)? else {
                return Err(misfit("a percentage from 0 to 100"));
            };
            SampleSize::Fraction(percent / 100.0)
        } else {
            let count = value(0, DataType::Int64)?.as_int().and_then(|count| count.try_into().ok());
            SampleSize::Count(count.ok_or_else(|| misfit("a count of rows"))?)
        };
        let seed = args.get(2).map(|_| {
            let seed = value(2, DataType::Int64)?.as_int().and_then(|seed| seed.try_into().ok());
            seed.ok_or_else(|| misfit("a seed from 0 to 4294967295"))
        });
        self.sample(input, size, seed.transpose()?)
    }
}
