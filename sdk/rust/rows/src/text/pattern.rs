//! What Java's number and date masks share: text in single quotes is literal.

use crate::BadValue;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Token {
    Bare(char),
    Quoted(char),
}

pub(super) fn tokens(mask: &str) -> Result<Vec<Token>, BadValue> {
    let (mut tokens, mut quoted) = (Vec::new(), false);
    let mut chars = mask.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\'' if chars.next_if_eq(&'\'').is_some() => tokens.push(Token::Quoted(c)),
            '\'' => quoted = !quoted,
            _ if quoted => tokens.push(Token::Quoted(c)),
            _ => tokens.push(Token::Bare(c)),
        }
    }
    if quoted { Err(bad_mask(mask, "has a quote that is never closed")) } else { Ok(tokens) }
}

pub(super) fn bad_mask(mask: &str, predicate: &str) -> BadValue {
    BadValue::new("bad-mask", format!("the format `{mask}` {predicate}"))
}
