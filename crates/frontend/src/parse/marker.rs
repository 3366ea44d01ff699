//! Names that carry to the binder what the parser's tree has no place for.

use sqlparser::ast;

/// Each is spelt as an unquoted name in angle brackets, which neither SQL text nor the API can make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    Describe,
    Summarize,
    Tables,
    Pivot,
    Unpivot,
    On,
    Using,
    Name,
    Values,
    Sample,
    Parameter,
    ExcludeCurrentRow,
    ExcludeGroup,
    ExcludeTies,
}

const SPELLINGS: [(Marker, &str); 14] = [
    (Marker::Describe, "<describe>"),
    (Marker::Summarize, "<summarize>"),
    (Marker::Tables, "<tables>"),
    (Marker::Pivot, "<pivot>"),
    (Marker::Unpivot, "<unpivot>"),
    (Marker::On, "<on>"),
    (Marker::Using, "<using>"),
    (Marker::Name, "<name>"),
    (Marker::Values, "<values>"),
    (Marker::Sample, "<sample>"),
    (Marker::Parameter, "<parameter>"),
    (Marker::ExcludeCurrentRow, "<exclude current row>"),
    (Marker::ExcludeGroup, "<exclude group>"),
    (Marker::ExcludeTies, "<exclude ties>"),
];

impl Marker {
    pub fn spelling(self) -> &'static str {
        SPELLINGS[self as usize].1
    }

    pub fn named(name: &ast::Ident) -> Option<Self> {
        let found = SPELLINGS.iter().find(|(_, spelling)| name.quote_style.is_none() && name.value == *spelling);
        found.map(|(marker, _)| *marker)
    }

    pub fn of(expr: &ast::Expr) -> Option<Self> {
        if let ast::Expr::Identifier(name) = expr { Self::named(name) } else { None }
    }

    pub fn of_item(item: &ast::SelectItem) -> Option<Self> {
        if let ast::SelectItem::UnnamedExpr(expr) = item { Self::of(expr) } else { None }
    }
}
