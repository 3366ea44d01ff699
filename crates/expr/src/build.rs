//! Constructors that check types and insert casts, and what an optimizer may ask of the result.

use std::sync::Arc;

use dunnart_vector::{Code, DataType, Error, Field, Result, Value, Vector};

use crate::coerce::unify;
use crate::ordering::key_type;
use crate::{Comparison, Expr, Kind, Program, cast, common_type, functions};

impl Expr {
    pub fn null(ty: DataType) -> Expr {
        Expr::literal(Value::Null, ty)
    }

    /// Resolves a function or an operator by its name and the types of its arguments.
    pub fn call(name: &str, args: Vec<Expr>) -> Result<Expr> {
        // As a literal, JSON would pass for plain text.
        functions::bind(name, args).map(|call| if call.is_json() { call } else { call.folded() })
    }

    pub fn compare(comparison: Comparison, left: Expr, right: Expr) -> Result<Expr> {
        // Text may be tested for equality with any type, but its order is not theirs.
        let parses = |text: &Expr, other: &Expr| {
            let is_equality = matches!(comparison, Comparison::Eq | Comparison::Ne);
            is_equality && text.ty == DataType::Text && other.ty != DataType::Null && !other.is_text_literal()
        };
        let left = if parses(&left, &right) { left.cast(&right.ty)? } else { left };
        let right = if parses(&right, &left) { right.cast(&left.ty)? } else { right };
        let (left, right) = Expr::comparable(left, right)?;
        Ok(Expr::new(Kind::Compare(comparison), vec![left, right], DataType::Boolean))
    }

    /// `IS NOT DISTINCT FROM`.
    pub fn same(left: Expr, right: Expr) -> Result<Expr> {
        let (left, right) = Expr::comparable(left, right)?;
        Ok(Expr::new(Kind::Same, vec![left, right], DataType::Boolean))
    }

    pub fn in_list(value: Expr, items: Vec<Expr>) -> Result<Expr> {
        let items: Vec<_> = items.into_iter().map(|item| item.exactly_as(&value.ty).unwrap_or(item)).collect();
        let ty = common_type(&items.iter().chain([&value]).collect::<Vec<_>>())?;
        let value = value.stored_as(&ty)?.ordering_key();
        let mut literals = Vec::new();
        let mut tests = Vec::new();
        for item in items {
            let item = item.stored_as(&ty)?.ordering_key();
            match item.kind {
                Kind::Literal(Value::Null) => tests.push(Expr::null(DataType::Boolean)),
                Kind::Literal(literal) => literals.push(literal),
                _ => tests.push(Expr::new(Kind::Compare(Comparison::Eq), vec![value.clone(), item], DataType::Boolean)),
            }
        }
        literals.sort_unstable();
        literals.dedup();
        if !literals.is_empty() {
            tests.insert(0, Expr::new(Kind::In(literals.into()), vec![value], DataType::Boolean));
        }
        Ok(Expr::or(tests))
    }

    pub fn case(branches: Vec<(Expr, Expr)>, otherwise: Option<Expr>) -> Result<Expr> {
        let (conditions, mut results): (Vec<_>, Vec<_>) = branches.into_iter().unzip();
        results.push(otherwise.unwrap_or(Expr::null(DataType::Null)));
        let (results, ty) = unify(results)?;
        let mut conditions = conditions.into_iter();
        let mut args = Vec::new();
        for result in results {
            args.extend(conditions.next().map(|condition| condition.cast(&DataType::Boolean)).transpose()?);
            args.push(result);
        }
        Ok(Expr::new(Kind::Case, args, ty))
    }

    pub fn coalesce(args: Vec<Expr>) -> Result<Expr> {
        if args.is_empty() {
            return Err(Error::new(Code::InvalidArgument, "coalesce needs at least one argument"));
        }
        let (args, ty) = unify(args)?;
        Ok(Expr::new(Kind::Coalesce, args, ty))
    }

    pub fn and(args: Vec<Expr>) -> Expr {
        Expr::connective(Kind::And, args)
    }

    pub fn or(args: Vec<Expr>) -> Expr {
        Expr::connective(Kind::Or, args)
    }

    fn connective(kind: Kind, args: Vec<Expr>) -> Expr {
        let mut flat = Vec::with_capacity(args.len());
        for arg in args {
            if arg.kind == kind { flat.extend(arg.args) } else { flat.push(arg) }
        }
        match flat.len() {
            0 => Expr::boolean(kind == Kind::And),
            1 => flat.remove(0),
            _ => Expr::new(kind, flat, DataType::Boolean),
        }
    }

    /// `NOT`.
    pub fn negate(self) -> Expr {
        Expr::new(Kind::Not, vec![self], DataType::Boolean)
    }

    pub fn is_null(self) -> Expr {
        Expr::new(Kind::IsNull, vec![self], DataType::Boolean)
    }

    pub fn cast(self, ty: &DataType) -> Result<Expr> {
        self.converted(ty, false)
    }

    /// A cast that gives null for a value that does not convert.
    pub fn try_cast(self, ty: &DataType) -> Result<Expr> {
        self.converted(ty, true)
    }

    fn converted(self, ty: &DataType, or_null: bool) -> Result<Expr> {
        if self.ty == *ty {
            return Ok(self);
        }
        if !cast::exists(&self.ty, ty) {
            if or_null {
                return Ok(Expr::null(ty.clone()));
            }
            return Err(Error::new(Code::TypeMismatch, format!("cannot cast {} to {ty}", self.ty)));
        }
        let zoned = functions::zoned_cast(&self, ty, or_null);
        Ok(zoned.unwrap_or_else(|| Expr::new(Kind::Cast { or_null }, vec![self], ty.clone())).folded())
    }

    /// A struct of these fields.
    pub fn pack(fields: Vec<(Arc<str>, Expr)>) -> Expr {
        let ty = DataType::Struct(fields.iter().map(|(name, arg)| Field::new(name.clone(), arg.ty.clone())).collect());
        Expr::new(Kind::Call(&functions::PACK), fields.into_iter().map(|(_, arg)| arg).collect(), ty)
    }

    /// One field of a struct.
    pub fn field(self, name: &str) -> Result<Expr> {
        Expr::call("struct_extract", vec![self, Expr::text(name)])
    }

    /// For a field of a struct: the struct, and the position of the field in it.
    pub fn as_field(&self) -> Option<(&Expr, usize)> {
        let (Kind::Call(function), [value, name]) = (&self.kind, &self.args[..]) else { return None };
        let name = name.as_literal().filter(|_| function.name == "struct_extract")?;
        Some((value, functions::field_position(&value.ty, name)?.ok()?.0))
    }

    /// What to sort, group and join by: itself, unless its stored form does not order as SQL's value does.
    pub fn ordering_key(self) -> Expr {
        let ty = key_type(&self.ty);
        if ty == self.ty {
            return self;
        }
        Expr::new(Kind::Call(&functions::ORDERING_KEY), vec![self], ty).folded()
    }

    /// Whether some input could make it raise an error.
    pub fn can_fail(&self) -> bool {
        self.walk().any(Expr::can_fail_itself)
    }

    /// As [`Self::can_fail`], whatever its arguments do.
    pub fn can_fail_itself(&self) -> bool {
        match self.kind {
            Kind::Cast { or_null } => !or_null && cast::can_fail(&self.args[0].ty, &self.ty),
            Kind::Call(function) => (function.can_fail)(self),
            Kind::Lambda(ref lambda) => lambda.can_fail,
            _ => false,
        }
    }

    /// Whether the same input may give another result.
    pub fn is_volatile(&self) -> bool {
        self.walk().any(Expr::is_volatile_itself)
    }

    pub(crate) fn is_volatile_itself(&self) -> bool {
        match &self.kind {
            Kind::Call(function) => function.volatile,
            Kind::Lambda(lambda) => lambda.volatile,
            _ => false,
        }
    }

    /// The value of an expression that reads no column.
    pub fn evaluate_constant(&self) -> Result<Value> {
        if let Some(value) = self.as_literal() {
            return Ok(value.clone());
        }
        Ok(self.evaluate_once()?.value(0))
    }

    fn evaluate_once(&self) -> Result<Vector> {
        Ok(Program::compile(std::slice::from_ref(self), &[])?.start().run(&[], 1)?.remove(0))
    }

    /// Turns an operation on literals into a literal. One that fails is kept, as it may never be reached, and so is one
    /// that makes a long list, which a vector holds far better.
    pub fn folded(self) -> Expr {
        const LARGEST_LIST_BYTES: usize = 1 << 16;
        let is_leaf = matches!(self.kind, Kind::Column(_) | Kind::Literal(_));
        if is_leaf || self.args.iter().any(|arg| arg.as_literal().is_none()) || self.is_volatile() {
            return self;
        }
        match self.evaluate_once() {
            Ok(result) if self.ty.element().is_none() || result.bytes() <= LARGEST_LIST_BYTES => {
                Expr::literal(result.value(0), self.ty)
            }
            _ => self,
        }
    }
}
