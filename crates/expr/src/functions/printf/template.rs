//! Reads the templates of `printf` (`%5.2f`) and of `format` (`{:5.2f}`).

pub(super) type Problem = &'static str;

/// For a width, and for a precision.
pub(super) const MAX_WIDTH: usize = 10_000;

const MALFORMED: Problem = "a template that cannot be read";

#[derive(Default)]
pub(super) struct Template {
    /// Each with the text that comes before it.
    pub fields: Vec<(String, Spec)>,
    pub rest: String,
}

#[derive(Clone, Copy)]
pub(super) enum Align {
    Left,
    Right,
    Centre,
    AfterSign,
}

/// How to write one value.
#[derive(Default)]
pub(super) struct Spec {
    /// Which of the values, from zero.
    pub value: usize,
    pub is_printf: bool,
    pub fill: char,
    pub align: Option<Align>,
    /// What stands where a negative number has its sign.
    pub plus: Option<u8>,
    /// With a prefix such as `0x`, or with trailing zeros.
    pub alternate: bool,
    pub width: usize,
    /// The value that gives the width instead.
    pub width_value: Option<usize>,
    pub thousands: Option<u8>,
    pub precision: Option<usize>,
    /// The letter, such as `d` or `f`.
    pub kind: Option<char>,
}

/// What is left of a template.
struct Reader<'a>(&'a str);

impl Reader<'_> {
    fn next(&mut self) -> Option<char> {
        let first = self.0.chars().next()?;
        self.0 = &self.0[first.len_utf8()..];
        Some(first)
    }

    fn one_of(&mut self, choices: &str) -> Option<char> {
        self.0.starts_with(|first| choices.contains(first)).then(|| self.next())?
    }

    fn eat(&mut self, token: &str) -> bool {
        self.0.strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn number(&mut self) -> Result<Option<usize>, Problem> {
        let digits;
        (digits, self.0) = self.0.split_at(self.0.bytes().take_while(u8::is_ascii_digit).count());
        match digits.parse() {
            Ok(number @ ..=MAX_WIDTH) => Ok(Some(number)),
            _ if digits.is_empty() => Ok(None),
            _ => Err("a width or precision above 10000"),
        }
    }

    fn precision(&mut self) -> Result<Option<usize>, Problem> {
        Ok(if self.eat(".") { Some(self.number()?.unwrap_or(0)) } else { None })
    }
}

impl Template {
    fn push(&mut self, spec: Spec) {
        self.fields.push((std::mem::take(&mut self.rest), spec));
    }

    pub fn of_printf(source: &str) -> Result<Self, Problem> {
        let (mut template, mut reader, mut values) = (Self::default(), Reader(source), 0..);
        while let Some(character) = reader.next() {
            if character != '%' || reader.eat("%") {
                template.rest.push(character);
                continue;
            }
            let mut ahead = Reader(reader.0);
            let chosen = ahead.number()?.filter(|_| ahead.eat("$"));
            if chosen.is_some() {
                reader = ahead;
            }
            let mut spec = Spec { is_printf: true, fill: ' ', align: Some(Align::Right), ..Spec::default() };
            while let Some(flag) = reader.one_of("-0+ #,_'") {
                match (flag, spec.align) {
                    ('-', _) => (spec.align, spec.fill) = (Some(Align::Left), ' '),
                    ('0', Some(Align::Left)) => {}
                    ('0', _) => (spec.align, spec.fill) = (Some(Align::AfterSign), '0'),
                    ('+' | ' ', _) => spec.plus = spec.plus.max(Some(flag as u8)),
                    ('#', _) => spec.alternate = true,
                    _ => spec.thousands = Some(flag as u8),
                }
            }
            spec.width_value = reader.eat("*").then(|| values.next()).flatten();
            (spec.width, spec.precision) = (reader.number()?.unwrap_or(0), reader.precision()?);
            while reader.one_of("hljztL").is_some() {}
            spec.kind = Some(
                reader.one_of("diuxXobcsfFeEgG").map(|kind| if kind == 'i' { 'd' } else { kind }).ok_or(MALFORMED)?,
            );
            spec.value = chosen.map_or_else(|| values.next(), |nth| nth.checked_sub(1)).ok_or(MALFORMED)?;
            template.push(spec);
        }
        Ok(template)
    }

    pub fn of_braces(source: &str) -> Result<Self, Problem> {
        let (mut template, mut reader, mut values) = (Self::default(), Reader(source), 0..);
        while let Some(character) = reader.next() {
            match character {
                '{' if !reader.eat("{") => {
                    let value = reader.number()?.or_else(|| values.next()).ok_or(MALFORMED)?;
                    let mut spec = Spec { value, fill: ' ', ..Spec::default() };
                    if reader.eat(":") {
                        spec.read_options(&mut reader)?;
                    }
                    reader.one_of("}").ok_or(MALFORMED)?;
                    template.push(spec);
                }
                '}' if !reader.eat("}") => return Err(MALFORMED),
                _ => template.rest.push(character),
            }
        }
        Ok(template)
    }
}

impl Spec {
    /// What follows the colon.
    fn read_options(&mut self, reader: &mut Reader) -> Result<(), Problem> {
        const ALIGNMENTS: &str = "<>^=";
        if !reader.0.starts_with('}') && reader.0.chars().nth(1).is_some_and(|second| ALIGNMENTS.contains(second)) {
            self.fill = reader.next().ok_or(MALFORMED)?;
        }
        self.align = reader.one_of(ALIGNMENTS).map(|mark| match mark {
            '<' => Align::Left,
            '>' => Align::Right,
            '^' => Align::Centre,
            _ => Align::AfterSign,
        });
        self.plus = reader.one_of("+- ").filter(|&sign| sign != '-').map(|sign| sign as u8);
        self.alternate = reader.eat("#");
        if reader.eat("0") {
            (self.align, self.fill) = (Some(Align::AfterSign), '0');
        }
        self.width = reader.number()?.unwrap_or(0);
        self.thousands = reader.one_of(",_'").map(|mark| mark as u8);
        self.precision = reader.precision()?;
        self.kind = reader.one_of("dxXobcsfFeEgG");
        Ok(())
    }
}
