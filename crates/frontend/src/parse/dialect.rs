//! DuckDB's dialect, where the parser's own version of it would misread a query.

use std::any::TypeId;

use sqlparser::ast::{Expr, UnaryOperator};
use sqlparser::dialect::{Dialect, DuckDbDialect, Precedence};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

/// Unlike [`DuckDbDialect`], it reads `f(a = 1)` as a comparison, and ranks operators as DuckDB does.
#[derive(Debug)]
pub struct Dunnart;

const POWER: u8 = 43;
const SIGN: u8 = 45;

macro_rules! enable {
    ($($feature:ident)*) => {
        $(fn $feature(&self) -> bool { true })*
    };
}

impl Dialect for Dunnart {
    /// The parser asks for this before it accepts `//` and `STRUCT(a INT)`.
    fn dialect(&self) -> TypeId {
        TypeId::of::<DuckDbDialect>()
    }

    fn is_identifier_start(&self, c: char) -> bool {
        DuckDbDialect.is_identifier_start(c)
    }

    fn is_identifier_part(&self, c: char) -> bool {
        DuckDbDialect.is_identifier_part(c)
    }

    fn supports_string_literal_column_alias(&self, explicit: bool) -> bool {
        explicit
    }

    fn supports_string_literal_table_alias(&self, explicit: bool) -> bool {
        explicit
    }

    /// After an error within one of these, the parser would otherwise try it as a name, and report something else.
    fn is_reserved_for_identifier(&self, keyword: Keyword) -> bool {
        matches!(keyword, Keyword::NOT | Keyword::CASE | Keyword::CAST | Keyword::TRY_CAST)
            || DuckDbDialect.is_reserved_for_identifier(keyword)
    }

    fn prec_value(&self, precedence: Precedence) -> u8 {
        match precedence {
            Precedence::Eq => DuckDbDialect.prec_value(Precedence::Is) + 1,
            Precedence::Like => DuckDbDialect.prec_value(Precedence::Between),
            Precedence::Ampersand | Precedence::Caret | Precedence::Pipe => self.prec_value(Precedence::PgOther),
            other => DuckDbDialect.prec_value(other),
        }
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        match &parser.peek_token_ref().token {
            Token::Caret => Some(Ok(POWER)),
            Token::CustomBinaryOperator(name) => Some(Ok(match name.as_str() {
                "**" => POWER,
                "IN" | "NOT IN" | "~~~" | "!~~~" => self.prec_value(Precedence::Between),
                _ => self.prec_value(Precedence::PgOther),
            })),
            Token::StringConcat
            | Token::Tilde
            | Token::TildeAsterisk
            | Token::ExclamationMarkTildeAsterisk
            | Token::ExclamationMarkTilde
            | Token::DoubleTilde
            | Token::DoubleTildeAsterisk
            | Token::ExclamationMarkDoubleTilde
            | Token::ExclamationMarkDoubleTildeAsterisk => Some(Ok(self.prec_value(Precedence::PgOther))),
            _ => None,
        }
    }

    fn parse_prefix(&self, parser: &mut Parser) -> Option<Result<Expr, ParserError>> {
        if let Token::EscapedStringLiteral(_) = parser.peek_token_ref().token {
            return Some(parser.parse_value().map(Expr::Value));
        }
        if parser.consume_tokens(&[Token::LParen, Token::RParen]) {
            return Some(Ok(Expr::Tuple(Vec::new())));
        }
        if let [Token::LParen, Token::Word(first), next] = parser.peek_tokens_ref().map(|next| &next.token)
            && (first.keyword == Keyword::FROM || (first.keyword == Keyword::VALUES && *next == Token::LParen))
        {
            parser.advance_token();
            let query = parser.parse_query();
            return Some(query.and_then(|query| parser.expect_token(&Token::RParen).map(|_| Expr::Subquery(query))));
        }
        if parser.parse_keywords(&[Keyword::GROUPING, Keyword::SETS]) {
            return Some(nested_grouping_sets(parser));
        }
        let (op, precedence) = match parser.peek_token_ref().token {
            // A sign binds more tightly than a power: `-2 ^ 2` is 4.
            Token::Minus => (UnaryOperator::Minus, SIGN),
            Token::Tilde => (UnaryOperator::BitwiseNot, self.prec_value(Precedence::PgOther)),
            Token::AtSign => (UnaryOperator::PGAbs, self.prec_value(Precedence::PgOther)),
            _ => return None,
        };
        parser.advance_token();
        Some(parser.parse_subexpr(precedence).map(|operand| Expr::UnaryOp { op, expr: Box::new(operand) }))
    }

    enable! {
        allow_extract_custom
        allow_extract_single_quotes
        support_map_literal_syntax
        supports_aggregate_order_by_with_empty_args
        supports_array_typedef_with_brackets
        supports_bitwise_shift_operators
        supports_cte_materialization
        supports_dictionary_syntax
        supports_explain_with_utility_options
        supports_factorial_operator
        supports_filter_during_aggregation
        supports_from_first_select
        supports_group_by_expr
        supports_comma_separated_trim
        supports_lambda_functions
        supports_lambda_keyword_syntax
        supports_map_typedef_with_parentheses
        supports_named_fn_args_with_assignment_operator
        supports_nested_comments
        supports_notnull_operator
        supports_numeric_literal_underscores
        supports_order_by_all
        supports_select_expr_star
        supports_select_item_multi_column_alias
        supports_select_wildcard_exclude
        supports_select_wildcard_rename
        supports_select_wildcard_replace
        supports_string_escape_constant
        supports_tilde_like_match_operator
        supports_trailing_commas
        supports_values_as_table_factor
        supports_window_function_null_treatment_arg
    }
}

fn nested_grouping_sets(parser: &mut Parser) -> Result<Expr, ParserError> {
    parser.expect_token(&Token::LParen)?;
    let sets = parser.parse_comma_separated(|parser| Ok(vec![parser.parse_expr()?]))?;
    parser.expect_token(&Token::RParen)?;
    Ok(Expr::GroupingSets(sets))
}
