use dunnart_kernels::{Syntax, Texts, UNREAD, WORD_SPAN, at_each_level, span_words, split, split_plainly};
use proptest::collection::vec;
use proptest::prelude::*;

/// Mostly well-formed, so that blocks with quotes take the fast way too.
fn field() -> impl Strategy<Value = Vec<u8>> {
    let of = |bytes: &'static [u8], most| vec(proptest::sample::select(bytes), 0..most);
    let quoted = of(b"ab,\n\r\"", 30)
        .prop_map(|text| format!("\"{}\"", String::from_utf8(text).unwrap().replace('"', "\"\"")).into_bytes());
    prop_oneof![10 => of(b"abc", 40), 10 => quoted, 1 => of(b"a,\n\r\"\\# ", 9)]
}

fn with_texts(texts: &[String], check: impl Fn(Texts)) {
    let (mut bytes, mut starts, mut ends) = (Vec::new(), Vec::new(), Vec::new());
    for (at, text) in texts.iter().enumerate() {
        starts.push(bytes.len() as u32);
        bytes.extend(text.bytes());
        ends.push(bytes.len() as u32);
        bytes.push(b"-.7"[at % 3]);
    }
    at_each_level(|| check(Texts { bytes: &bytes, starts: &starts, ends: &ends }));
}

proptest! {
    #![proptest_config(crate::seeded(512))]

    #[test]
    fn blocks_split_as_the_state_machine_does(
        fields in vec((field(), proptest::sample::select(&[",", ",", "\n", "\r\n"][..])), 0..60),
        (has_quote, has_escape, has_comment, padded) in any::<(bool, bool, bool, bool)>(),
    ) {
        let bytes: Vec<u8> = fields.into_iter().flat_map(|(field, end)| field.into_iter().chain(end.bytes())).collect();
        let (escape, comment) = (has_escape.then_some(b'\\'), has_comment.then_some(b'#'));
        let syntax = Syntax { separator: b',', line_break: b'\n', quote: has_quote.then_some(b'"'), escape, comment, padded };
        at_each_level(|| assert_eq!(split(&bytes, &syntax), split_plainly(&bytes, &syntax)));
    }

    #[test]
    fn a_short_span_shares_its_word_with_its_equals_alone(texts in vec("[\0\u{7}a]{0,3}|a{5,9}\0?|[é\0]{3,5}", 0..40)) {
        with_texts(&texts, |all| {
            let words = span_words(all.bytes, all.starts, all.ends);
            for (text, word) in texts.iter().zip(&words).filter(|(text, _)| text.len() <= WORD_SPAN as usize) {
                assert!(texts.iter().zip(&words).all(|(other, own)| (own == word) == (other == text)), "{text:?}");
            }
        });
    }

    #[test]
    fn numbers_are_read_as_the_library_reads_them(
        most in 1..20_usize,
        texts in vec(vec(proptest::sample::select(&b"00112233445566778899..-/:e"[..]), 0..20), 0..300),
    ) {
        let texts: Vec<String> = texts.iter().map(|text| text.iter().take(most).map(|&byte| char::from(byte)).collect()).collect();
        with_texts(&texts, |all| {
            let (integers, floats, decimals) = (all.integers(), all.floats(b'.'), all.decimals(b'.', 3));
            for (at, text) in texts.iter().enumerate() {
                let digits = text.strip_prefix('-').unwrap_or(text);
                let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
                let is_usual = text.len() <= 16
                    && whole.parse::<u64>().is_ok_and(|number| number.to_string() == whole)
                    && fraction.bytes().all(|byte| byte.is_ascii_digit());
                assert_eq!(integers[at], text.parse().ok().filter(|_| is_usual).unwrap_or(UNREAD), "{text}");
                if is_usual && whole.len() < 16 || !floats[at].is_nan() {
                    assert!(is_usual && floats[at].to_bits() == text.parse::<f64>().unwrap().to_bits(), "{text}");
                }
                if decimals[at] != UNREAD {
                    assert_eq!(decimals[at].abs(), format!("{whole}{fraction:0<3}").parse().unwrap(), "{text}");
                    assert!(is_usual && fraction.len() <= 3 && (decimals[at] >= 0 || text.starts_with('-')), "{text}");
                }
            }
        });
    }
}

#[test]
fn numbers_of_every_shape_are_read_alike_at_each_level() {
    let mut texts = Vec::new();
    for (sign, lead) in ["", "-", "--", "+"].into_iter().flat_map(|sign| ["", "0", "9"].map(|lead| (sign, lead))) {
        for (whole, fraction) in (0..18).flat_map(|whole| (0..18).map(move |fraction| (whole, fraction))) {
            let (whole, fraction) = (&"123456789012345678"[..whole], &"908070605040302010"[..fraction]);
            texts.extend(["", ".", "..", ".1.", "-", "é"].map(|mark| format!("{sign}{lead}{whole}{mark}{fraction}")));
        }
    }
    let first = std::cell::OnceCell::new();
    with_texts(&texts, |all| {
        let floats: Vec<u64> = all.floats(b'.').into_iter().map(f64::to_bits).collect();
        let read = (all.integers(), floats, [0, 2, 15].map(|scale| all.decimals(b'.', scale)));
        assert!(*first.get_or_init(|| read.clone()) == read);
    });
}

#[test]
fn dates_count_on_from_day_to_day() {
    let (mut texts, mut expected) = (Vec::new(), Vec::new());
    // The days from 1000-01-01 to 1970.
    let mut days = -354_285;
    for year in 1000..10_000 {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        for (month, length) in [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 0].into_iter().enumerate() {
            for day in [0, 1, length, length + 1] {
                texts.push(format!("{year}-{month:02}-{day:02}"));
                expected.push(if (1..=length).contains(&day) { days + day - 1 } else { UNREAD });
            }
            days += length + i64::from(month == 2 && is_leap);
        }
    }
    with_texts(&texts, |all| assert!(all.dates() == expected));
}

#[test]
fn clocks_exist() {
    let texts =
        ["00:00:00", "23:59:59", "24:00:00", "10:60:00", "10:00:60", "1:00:00", "10-00-00", ""].map(String::from);
    with_texts(&texts, |all| assert_eq!(all.clocks(), [0, 86_399, UNREAD, UNREAD, UNREAD, UNREAD, UNREAD, UNREAD]));
}
