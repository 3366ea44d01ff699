//! Tokens, nested by their brackets.

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Span, Token, TokenWithSpan};

use crate::parse::Marker;

/// A token or, if it opens a bracket, all up to where that closes.
#[derive(Clone)]
pub struct Node {
    pub token: Token,
    pub span: Span,
    pub inner: Vec<Node>,
    close: Option<TokenWithSpan>,
}

impl Node {
    pub fn new(token: Token, span: Span) -> Self {
        Self { token, span, inner: Vec::new(), close: None }
    }

    pub fn word(text: &str, span: Span) -> Self {
        Self::new(Token::make_keyword(text), span)
    }

    pub fn marker(marker: Marker, span: Span) -> Self {
        Self::word(marker.spelling(), span)
    }

    pub fn comma(span: Span) -> Self {
        Self::new(Token::Comma, span)
    }

    pub fn parentheses(inner: Vec<Node>, span: Span) -> Self {
        Self { inner, close: Some(TokenWithSpan::new(Token::RParen, span)), ..Self::new(Token::LParen, span) }
    }

    /// `name(args, ...)`.
    pub fn call(name: Node, args: impl IntoIterator<Item = Vec<Node>>) -> Vec<Node> {
        let (span, mut inner) = (name.span, Vec::new());
        for arg in args {
            inner.extend((!inner.is_empty()).then(|| Self::comma(span)));
            inner.extend(arg);
        }
        vec![name, Self::parentheses(inner, span)]
    }

    pub fn keyword(&self) -> Keyword {
        if let Token::Word(word) = &self.token { word.keyword } else { Keyword::NoKeyword }
    }

    /// Whether it is the unquoted word `text`, which need not be a keyword of the parser.
    pub fn is(&self, text: &str) -> bool {
        matches!(&self.token, Token::Word(word) if word.quote_style.is_none() && word.value.eq_ignore_ascii_case(text))
    }

    pub fn is_word(&self) -> bool {
        matches!(self.token, Token::Word(_))
    }

    pub fn is_parentheses(&self) -> bool {
        self.token == Token::LParen
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.token, Token::SingleQuotedString(_) | Token::Number(..) | Token::Placeholder(_))
    }
}

/// Whether `nodes` start with these words.
pub fn starts_with(nodes: &[Node], words: &[&str]) -> bool {
    nodes.len() >= words.len() && nodes.iter().zip(words).all(|(node, word)| node.is(word))
}

pub fn position(nodes: &[Node], words: &[&str]) -> Option<usize> {
    (0..nodes.len()).find(|&at| starts_with(&nodes[at..], words))
}

/// Brackets that do not pair are kept as they are, for the parser to report.
pub fn nest(tokens: Vec<TokenWithSpan>) -> Vec<Node> {
    let (mut level, mut enclosing) = (Vec::new(), Vec::<(Vec<Node>, Node)>::new());
    let mut tokens = tokens.into_iter();
    loop {
        let next = tokens.next();
        let closes =
            next.as_ref().is_none_or(|next| matches!(next.token, Token::RParen | Token::RBracket | Token::RBrace));
        if closes && let Some((outer, opener)) = enclosing.pop() {
            let inner = std::mem::replace(&mut level, outer);
            level.push(Node { inner, close: next, ..opener });
            continue;
        }
        let Some(TokenWithSpan { token, span }) = next else { return level };
        if matches!(token, Token::LParen | Token::LBracket | Token::LBrace) {
            enclosing.push((std::mem::take(&mut level), Node::new(token, span)));
        } else {
            level.push(Node::new(token, span));
        }
    }
}

pub fn flatten(nodes: Vec<Node>, into: &mut Vec<TokenWithSpan>) {
    for Node { token, span, inner, close } in nodes {
        into.push(TokenWithSpan::new(token, span));
        flatten(inner, into);
        into.extend(close);
    }
}
