//! URLs as plans and errors may show them: without credentials, and without a query, which may be a signature.

/// The scheme in lower case, if `path` is a URL.
pub fn url_scheme(path: &str) -> Option<String> {
    let (scheme, _) = path.split_once("://")?;
    (scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric())).then(|| scheme.to_ascii_lowercase())
}

/// A path or a URL, less its secrets.
pub fn shown_path(path: &str) -> String {
    let Some(scheme) = url_scheme(path) else { return path.into() };
    let (start, mut rest) = path.split_at(scheme.len() + "://".len());
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    let is_port = |text: &str| text.ends_with(']') || text.bytes().all(|byte| byte.is_ascii_digit());
    if let Some(at) = authority.rfind('@') {
        rest = &rest[at + 1..];
    } else if authority.rsplit_once(':').is_some_and(|(_, after)| !is_port(after)) {
        // A password that holds a slash.
        rest = rest.split_once('@').map_or(rest, |(_, after)| after);
    }
    let end = if scheme.starts_with("http") {
        rest.find(['?', '#'])
    } else {
        // Here a question mark is a wildcard, unless a setting follows it.
        let is_setting = |at: &usize| rest[*at..].split('/').next().is_some_and(|name| name.contains('='));
        rest.match_indices('?').map(|(at, _)| at).find(is_setting)
    };
    format!("{start}{}", &rest[..end.unwrap_or(rest.len())])
}

/// A message, less the secrets of any URL that it quotes.
pub fn without_secrets(message: &str) -> String {
    const QUOTES: [char; 2] = ['"', '\''];
    let shown = |piece: &str| {
        let Some(mark) = piece.find("://") else { return piece.into() };
        let start = piece[..mark].trim_end_matches(|letter: char| letter.is_ascii_alphanumeric()).len();
        let end = piece.trim_end_matches(QUOTES).len();
        [&piece[..start], &shown_path(&piece[start..end]), &piece[end..]].concat()
    };
    // What is not in quotes is prose, in which a URL ends with its word.
    let words = |piece: &str| piece.split_inclusive(' ').map(shown).collect();
    let piece =
        |piece| if url_scheme(piece).is_some() && piece.ends_with(QUOTES) { shown(piece) } else { words(piece) };
    message.split_inclusive(QUOTES).map(piece).collect()
}
