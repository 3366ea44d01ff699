//! What can be wrong with the text of JSON.

/// Where the text stops being JSON.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub at: usize,
    pub expected: Expected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    Value,
    Key,
    Colon,
    NextMember,
    NextElement,
    Digit,
    NoLeadingZero,
    Quote,
    Escape,
    SurrogatePair,
    LessNesting,
    Object,
    End,
}

pub type Scanned<T = usize> = Result<T, Fault>;

impl Expected {
    pub fn at<T>(self, at: usize) -> Scanned<T> {
        Err(Fault { at, expected: self })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Value => "a value",
            Self::Key => "a key in double quotes",
            Self::Colon => "':'",
            Self::NextMember => "',' or '}'",
            Self::NextElement => "',' or ']'",
            Self::Digit => "a digit",
            Self::NoLeadingZero => "a number with no leading zero",
            Self::Quote => "a closing quote",
            Self::Escape => "a valid escape",
            Self::SurrogatePair => "both halves of a surrogate pair",
            Self::LessNesting => "less nesting",
            Self::Object => "an object, as the other records are",
            Self::End => "nothing more",
        }
    }
}
