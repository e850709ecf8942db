//! Lookalikes: characters that other keyboards type, or that come along with pasted text.
//!
//! A key with lookalikes is also recorded under its usual form. If a character is added to this file,
//! existing stores will lack that record for the keys that contain it.

/// The zero of each script's digits, from Arabic-Indic to Mongolian. The other nine follow it.
const ZEROS: [u16; 20] = [
    0x660, 0x6f0, 0x7c0, 0x966, 0x9e6, 0xa66, 0xae6, 0xb66, 0xbe6, 0xc66, 0xce6, 0xd66, 0xde6,
    0xe50, 0xed0, 0xf20, 0x1040, 0x1090, 0x17e0, 0x1810,
];
/// How far a full-width form lies from its ASCII character.
const FULL_WIDTH: u32 = 0xfee0;

/// Gives ASCII for a digit of another script or a full-width form, `None` for an invisible mark, and
/// any other character as it is.
pub(crate) fn usual_form(typed: char) -> Option<char> {
    let code = u32::from(typed);
    let digit = |&zero: &u16| char::from_digit(code.checked_sub(zero.into())?, 10);
    match typed {
        // Direction marks, joiners and the soft hyphen.
        '\u{ad}'
        | '\u{61c}'
        | '\u{200c}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{2069}' => None,
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(code - FULL_WIDTH),
        _ => ZEROS.iter().find_map(digit).or(Some(typed)),
    }
}

/// The text as it is, then without invisible marks, and then without any lookalikes.
pub(crate) fn lookup_variants(text: &str) -> [String; 3] {
    let visible = text.chars().filter(|&typed| usual_form(typed).is_some());
    [
        text.into(),
        visible.collect(),
        text.chars().filter_map(usual_form).collect(),
    ]
}
