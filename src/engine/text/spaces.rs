//! What counts as a space in text that people give.

pub fn trim(text: &str) -> &str {
    text.trim_matches(is_space)
}

/// White space, and the zero-width spaces that come along when text is pasted.
pub fn is_space(typed: char) -> bool {
    typed.is_whitespace() || matches!(typed, '\u{200b}' | '\u{feff}')
}
