//! Literals that another engine reads as the same value, and of the same type.

use dunnart_vector::{DataType, Interval, Result, Value};

use super::Dialect::{self, DuckDb, Postgres, Spark};

impl Dialect {
    pub(super) fn literal(self, value: &Value, ty: &DataType) -> Result<String> {
        use DataType::*;
        let cast = |sql: &str| Ok(format!("CAST({sql} AS {})", self.type_name(ty)?));
        let each = |values: &mut dyn Iterator<Item = &Value>, ty| {
            values.map(|value| self.literal(value, ty)).collect::<Result<Vec<_>>>().map(|all| all.join(", "))
        };
        Ok(match (value, ty) {
            (Value::Null, Null) if self != Postgres => "NULL".to_owned(),
            (Value::Null, _) => return cast("NULL"),
            (Value::Bool(value), _) => if *value { "TRUE" } else { "FALSE" }.to_owned(),
            (Value::Float(value), Float64) if self != Postgres && value.is_finite() && value.is_sign_positive() => {
                let digits = format!("{value:?}");
                if digits.contains('e') { digits } else { format!("{digits}e0") }
            }
            (Value::Float(value), _) => return cast(&format!("'{}'", format!("{value:?}").replace("inf", "Infinity"))),
            (Value::Bytes(bytes), Binary) => {
                let digits: String = bytes.iter().map(|byte| format!("{byte:02X}")).collect();
                match self {
                    DuckDb => format!("from_hex('{digits}')"),
                    Spark => format!("X'{digits}'"),
                    Postgres => format!("decode('{digits}', 'hex')"),
                }
            }
            (Value::Bytes(bytes), _) => self.text(&String::from_utf8_lossy(bytes))?,
            (Value::Int(packed), Interval) => self.interval(self::Interval::unpack(*packed)),
            (Value::Int(stored), _) if ty.is_numeric() => match digits(value, ty) {
                Some(digits) if is_natural(&digits, *stored, ty) => signed(digits),
                Some(digits) => return cast(&digits),
                None => return cast(&format!("'{}'", value.display(ty))),
            },
            (Value::Int(_), _) => self.moment(value, ty)?,
            (Value::List(items), List(element)) => {
                let (open, close) = self.brackets();
                let list = format!("{open}{}{close}", each(&mut items.iter(), element)?);
                // The elements tell the type, but for PostgreSQL to refuse lists of lists it must be named.
                return if items.is_empty() || self == Postgres { cast(&list) } else { Ok(list) };
            }
            (Value::List(entries), Map(key, value)) => {
                let side = |at: usize, ty: &std::sync::Arc<DataType>| {
                    let values = entries
                        .iter()
                        .map(|entry| if let Value::Struct(pair) = entry { pair[at].clone() } else { Value::Null });
                    self.literal(&Value::List(values.collect()), &List(ty.clone()))
                };
                self.check_type(ty)?;
                format!(
                    "{}({}, {})",
                    if self == Spark { "map_from_arrays" } else { "map" },
                    side(0, key)?,
                    side(1, value)?
                )
            }
            (Value::Struct(values), Struct(fields)) => {
                let members = values.iter().zip(fields.iter()).map(|(value, field)| self.literal(value, &field.ty));
                self.structure(ty, members.collect::<Result<_>>()?)?
            }
            (Value::List(_) | Value::Struct(_), _) => return Err(self.refusal(format!("a constant of type {ty}"))),
        })
    }

    /// For a place where only the value of an exact number matters, such as a comparison.
    pub(super) fn bare_literal(self, value: &Value, ty: &DataType) -> Result<String> {
        digits(value, ty).map_or_else(|| self.literal(value, ty), |digits| Ok(signed(digits)))
    }

    fn brackets(self) -> (&'static str, &'static str) {
        match self {
            DuckDb => ("[", "]"),
            Spark => ("array(", ")"),
            Postgres => ("ARRAY[", "]"),
        }
    }

    /// A struct of type `ty`, from the SQL of its members.
    pub(super) fn structure(self, ty: &DataType, members: Vec<String>) -> Result<String> {
        self.check_type(ty)?;
        let fields = if let DataType::Struct(fields) = ty { &fields[..] } else { &[] };
        let pairs = fields.iter().zip(members).map(|(field, member)| match self {
            Spark => Ok(format!("{}, {member}", self.text(&field.name)?)),
            _ => Ok(format!("{} := {member}", self.name(&field.name)?)),
        });
        let function = if self == Spark { "named_struct" } else { "struct_pack" };
        Ok(format!("{function}({})", pairs.collect::<Result<Vec<_>>>()?.join(", ")))
    }

    fn interval(self, Interval { months, days, micros }: Interval) -> String {
        if self == Spark {
            let seconds = Value::Int(micros.into()).display(&DataType::Decimal { precision: 19, scale: 6 }).to_string();
            return format!("make_interval(0, {months}, 0, {days}, 0, 0, {seconds})");
        }
        let parts = [(months.into(), "months"), (days.into(), "days"), (micros, "microseconds")];
        // In one of PostgreSQL's styles, a leading minus holds for all parts that have no sign.
        let has_signs = self == Postgres && parts.iter().any(|(count, _)| *count < 0);
        let part =
            |(count, unit): &(i64, _)| if has_signs { format!("{count:+} {unit}") } else { format!("{count} {unit}") };
        let parts: Vec<_> = parts.iter().filter(|(count, _)| *count != 0).map(part).collect();
        format!("INTERVAL '{}'", if parts.is_empty() { "0 days".to_owned() } else { parts.join(" ") })
    }

    fn moment(self, value: &Value, ty: &DataType) -> Result<String> {
        let mut text = value.display(ty).to_string();
        let is_before_christ = text.contains(" (BC)");
        if self == Spark && (is_before_christ || text.contains("infinity")) {
            return Err(self.refusal(format!("the {ty} {text}")));
        }
        if self == Postgres && is_before_christ {
            text = text.replace(" (BC)", "") + " BC";
        }
        Ok(format!("{} '{text}'", self.type_name(ty)?))
    }
}

/// Those of an exact number that is short enough for every engine to read it exactly.
fn digits(value: &Value, ty: &DataType) -> Option<String> {
    let stored = value.as_int().filter(|_| ty.is_numeric())?;
    let is_short = i64::try_from(stored).is_ok() && !matches!(ty, DataType::Decimal { scale: 30.., .. });
    is_short.then(|| value.display(ty).to_string())
}

/// Whether the digits alone have this type.
fn is_natural(digits: &str, stored: i128, ty: &DataType) -> bool {
    let is_border = [i32::MIN.into(), i64::MIN.into()].contains(&stored);
    !is_border && crate::literal::number(digits).is_ok_and(|read| read.ty == *ty)
}

/// Two minus signs in a row would begin a comment.
fn signed(digits: String) -> String {
    if digits.starts_with('-') { format!("({digits})") } else { digits }
}
