//! Java's `DecimalFormat` patterns.

use std::cmp::Ordering;

use bigdecimal::BigDecimal;

use super::decimal::{Decimal, Symbols};
use super::pattern::{Token, bad_mask, tokens};
use super::write_padded;
use crate::{BadValue, Field};

#[derive(Clone, Debug, PartialEq)]
struct Affixes {
    prefix: String,
    suffix: String,
}

impl Affixes {
    fn strip<'a>(&self, text: &'a str) -> Option<&'a str> {
        Some(text.strip_prefix(self.prefix.trim())?.strip_suffix(self.suffix.trim())?.trim())
    }
}

#[derive(Clone, Debug)]
pub(super) struct NumberMask {
    positive: Affixes,
    negative: Affixes,
    symbols: Symbols,
    /// 2 for a percentage and 3 for per mille.
    shift: i64,
    layout: Layout,
}

/// The part of a mask between its prefix and suffix, as counts of digits.
#[derive(Clone, Debug)]
struct Layout {
    least_whole: i64,
    most_whole: i64,
    least_fraction: i64,
    most_fraction: i64,
    group_size: Option<usize>,
    always_point: bool,
    exponent: Option<usize>,
}

impl Layout {
    fn new(pattern: &str) -> Option<Self> {
        let (mantissa, exponent) = pattern.split_once('E').map_or((pattern, None), |(m, e)| (m, Some(e)));
        let (grouped, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let whole = grouped.replace(',', "");
        let (whole_zeros, fraction_hashes) =
            (whole.trim_start_matches('#'), fraction.trim_start_matches('0'));
        let all = |text: &str, symbol| text.bytes().all(|byte| byte == symbol);
        let well_formed = all(whole_zeros, b'0')
            && all(fraction_hashes, b'#')
            && whole.len() + fraction.len() > 0
            && !grouped.ends_with(',')
            && exponent.is_none_or(|zeros| !zeros.is_empty() && all(zeros, b'0'));
        // Java reads `#.##` as `0.##`, and `.##` as `.0#`.
        let implied_zero = mantissa.contains('.') && !mantissa.contains('0');
        well_formed.then(|| Self {
            least_whole: whole_zeros.len() as i64 + i64::from(implied_zero && !whole.is_empty()),
            most_whole: whole.len() as i64,
            least_fraction: (fraction.len() - fraction_hashes.len()) as i64
                + i64::from(implied_zero && whole.is_empty()),
            most_fraction: fraction.len() as i64,
            group_size: grouped.rsplit_once(',').map(|(_, group)| group.len()),
            always_point: mantissa.ends_with('.'),
            exponent: exponent.map(str::len),
        })
    }
}

impl NumberMask {
    pub fn new(mask: &str, field: &Field) -> Result<Self, BadValue> {
        let tokens = tokens(mask)?;
        let mut halves = tokens.splitn(2, |token| *token == Token::Bare(';'));
        let first = halves.next().unwrap_or_default();
        let malformed = || bad_mask(mask, "is not a number mask such as `#,##0.00`");
        let subpattern = |tokens| split_affixes(tokens, field).ok_or_else(malformed);
        if tokens.contains(&Token::Bare('¤')) && field.currency.is_none() {
            return Err(bad_mask(mask, "has a `¤`; set the field's `currency`"));
        }
        let (positive, pattern) = subpattern(first)?;
        let negative = halves.next().filter(|tokens| !tokens.is_empty()).map(subpattern).transpose()?;
        let negative = negative.map(|(affixes, _)| affixes).filter(|affixes| *affixes != positive);
        let layout = Layout::new(&pattern).ok_or_else(malformed)?;
        let symbols = Symbols::of(field);
        let has = |symbol| i64::from(first.contains(&Token::Bare(symbol)));
        Ok(Self {
            negative: negative
                .unwrap_or_else(|| Affixes { prefix: format!("-{}", positive.prefix), ..positive.clone() }),
            positive,
            symbols: Symbols {
                grouping: layout.group_size.and(symbols.grouping).or(field.grouping),
                group_size: layout.group_size.unwrap_or(symbols.group_size),
                ..symbols
            },
            shift: 2 * has('%') + 3 * has('‰'),
            layout,
        })
    }

    /// Whether a bare `-12.5` means the same with this mask as without.
    pub fn reads_plain_numbers(&self) -> bool {
        self.positive.strip("1") == Some("1") && self.negative.strip("1").is_none()
    }

    /// As in Java, the mask's counts of digits do not limit what it reads.
    pub fn read(&self, text: &str) -> Option<Decimal> {
        let within = |affixes: &Affixes| Decimal::read(affixes.strip(text)?, &self.symbols);
        let negative = within(&self.negative).filter(|size| !size.negative);
        let decimal =
            negative.map(|size| Decimal { negative: true, ..size }).or_else(|| within(&self.positive))?;
        Some(Decimal { point: decimal.point - self.shift, ..decimal })
    }

    /// `float` is the number that `decimal` is the shortest spelling of, if it is one.
    pub fn write(&self, mut decimal: Decimal, float: Option<f64>, out: &mut Vec<u8>) {
        let layout = &self.layout;
        let affixes = if decimal.negative { &self.negative } else { &self.positive };
        let before_point =
            if layout.exponent.is_some() { layout.most_whole } else { decimal.point + self.shift };
        decimal.round(before_point + layout.most_fraction, |digits| {
            let exact = float.and_then(|float| BigDecimal::try_from(float).ok());
            exact.map_or(Ordering::Equal, |exact| exact.abs().cmp(&digits.to_big().abs()))
        });
        let is_zero = decimal.digits.is_empty();
        decimal.point += if is_zero { 0 } else { self.shift };
        out.extend_from_slice(affixes.prefix.as_bytes());
        if let Some(width) = layout.exponent {
            let exponent = match layout.most_whole {
                _ if is_zero => 0,
                step if step > layout.least_whole.max(1) => (decimal.point - 1).div_euclid(step) * step,
                _ => decimal.point - layout.least_whole,
            };
            decimal.point -= exponent;
            self.write_digits(&decimal, out);
            out.extend_from_slice(if exponent < 0 { b"E-" } else { b"E" });
            write_padded(exponent.unsigned_abs(), width, out);
        } else {
            self.write_digits(&decimal, out);
        }
        out.extend_from_slice(affixes.suffix.as_bytes());
    }

    fn write_digits(&self, decimal: &Decimal, out: &mut Vec<u8>) {
        let layout = &self.layout;
        let write_symbol = |symbol: char, out: &mut Vec<u8>| {
            out.extend_from_slice(symbol.encode_utf8(&mut [0; 4]).as_bytes())
        };
        let fraction = (decimal.digits.len() as i64 - decimal.point).max(layout.least_fraction);
        let whole = decimal.point.max(layout.least_whole).max(i64::from(fraction == 0));
        for place in (0..whole).rev() {
            out.push(b'0' + decimal.digit(decimal.point - 1 - place));
            if let (Some(size), Some(grouping)) = (layout.group_size, self.symbols.grouping)
                && place > 0
                && place % size as i64 == 0
            {
                write_symbol(grouping, out);
            }
        }
        if fraction > 0 || layout.always_point {
            write_symbol(self.symbols.decimal, out);
        }
        out.extend((0..fraction).map(|place| b'0' + decimal.digit(decimal.point + place)));
    }
}

/// A subpattern's affixes, and the digit symbols between them.
fn split_affixes(tokens: &[Token], field: &Field) -> Option<(Affixes, String)> {
    let is_digit = |token: &Token| matches!(token, Token::Bare('#' | '0' | ',' | '.'));
    let (start, end) = (tokens.iter().position(is_digit)?, tokens.iter().rposition(is_digit)? + 1);
    let text = |tokens: &[Token]| {
        let mut text = String::new();
        for token in tokens {
            match token {
                Token::Bare('¤') => text.extend(field.currency.as_deref()),
                Token::Bare(c) | Token::Quoted(c) => text.push(*c),
            }
        }
        text
    };
    let affixes = Affixes { prefix: text(&tokens[..start]), suffix: text(&tokens[end..]) };
    Some((affixes, text(&tokens[start..end])))
}
