//! What a function runs on, and the loops that most functions are made of.

use dunnart_vector::{Bounds, Buffer, Code, Data, DataType, Error, Ints, Result, Strings, Value, Vector};

/// One batch of arguments.
///
/// A strict function sees no nulls: where an argument had one it finds some value of the right storage, and the
/// evaluator discards what comes of that, even an error.
pub(crate) struct Call<'a> {
    pub name: &'static str,
    pub args: &'a [Vector],
    pub types: &'a [DataType],
    pub ty: &'a DataType,
    pub rows: usize,
}

/// Whether every row has one value, which is not null.
pub(crate) fn is_constant(vector: &Vector) -> bool {
    matches!(vector.data(), Data::Constant(_)) && vector.validity().is_none()
}

/// The value of a vector that [`is_constant`].
pub(crate) fn constant(vector: &Vector) -> Option<Value> {
    is_constant(vector).then(|| vector.entries().value(0))
}

/// The stored values of a type that is held as integers.
pub(crate) fn type_bounds(ty: &DataType) -> Bounds {
    ty.bounds().unwrap_or_default()
}

impl Call<'_> {
    /// An argument whose type fits 64 bits.
    pub fn longs(&self, index: usize) -> Buffer<i64> {
        self.args[index].ints().to()
    }

    pub fn strings(&self, index: usize) -> Strings {
        self.args[index].strings()
    }

    /// For an argument that is a list.
    pub fn element_type(&self, index: usize) -> DataType {
        self.types[index].element().unwrap_or(DataType::Null)
    }

    /// An argument that the signature requires to be a literal.
    pub fn setting(&self, index: usize) -> Value {
        self.args[index].value(0)
    }

    /// Computes a stored integer for each row. `None`, or one that the result's type does not hold, is an overflow.
    pub fn checked_rows(&self, compute: impl Fn(usize) -> Option<i128>) -> Result<Vector> {
        let allowed = type_bounds(self.ty);
        let mut values = Vec::with_capacity(self.rows);
        for row in 0..self.rows {
            let value = compute(row).filter(|&value| allowed.holds(value));
            values.push(value.ok_or_else(|| self.overflow(row))?);
        }
        Ok(Ints::narrow(values).into())
    }

    /// As [`Self::checked_rows`], from the stored integers of the first `N` arguments.
    pub fn checked<const N: usize>(&self, compute: impl Fn([i128; N]) -> Option<i128>) -> Result<Vector> {
        let args: [Buffer<i128>; N] = std::array::from_fn(|index| self.args[index].ints().to());
        let args = args.each_ref().map(Buffer::as_slice);
        self.checked_rows(|row| compute(args.map(|values| values[row])))
    }

    /// A float result, rounded to the precision of its type.
    pub fn floats(&self, values: Vec<f64>) -> Vector {
        match self.ty {
            DataType::Float32 => dunnart_kernels::map(&values, |value| f64::from(value as f32)).into(),
            _ => values.into(),
        }
    }

    pub fn overflow(&self, row: usize) -> Error {
        let error = Error::new(Code::Overflow, format!("{} is out of range for {}", self.describe(row), self.ty));
        if self.ty.is_numeric() { error.with_hint("cast an argument to a wider type, or to DOUBLE") } else { error }
    }

    pub fn invalid(&self, row: usize, problem: &str) -> Error {
        Error::new(Code::InvalidArgument, format!("{problem} in {}", self.describe(row)))
    }

    /// The call with the values of one row.
    fn describe(&self, row: usize) -> String {
        let args: Vec<_> = self.args.iter().zip(self.types).map(|(arg, ty)| excerpt(&arg.value(row), ty)).collect();
        match &args[..] {
            [left, right] if !self.name.starts_with(char::is_alphabetic) => format!("{left} {} {right}", self.name),
            _ => format!("{}({})", self.name, args.join(", ")),
        }
    }
}

/// A value for an error message.
pub(crate) fn excerpt(value: &Value, ty: &DataType) -> String {
    const MOST_CHARACTERS: usize = 80;
    let mut text = value.display(ty).to_string();
    if let Some((cut, _)) = text.char_indices().nth(MOST_CHARACTERS) {
        text.replace_range(cut.., "...");
    }
    if *ty == DataType::Text { format!("'{text}'") } else { text }
}
