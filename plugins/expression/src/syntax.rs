//! From text to `sqlparser`'s tree.

use std::cell::Cell;

use sqlparser::ast::{CastKind, Expr, ObjectName};
use sqlparser::dialect::{Dialect, Precedence};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use crate::{MAX_LENGTH, MAX_NESTING, MAX_OPERATORS};

pub(crate) fn parse(text: &str) -> Result<Expr, String> {
    if text.len() > MAX_LENGTH {
        return Err(format!("the expression is over {MAX_LENGTH} bytes long"));
    }
    let dialect = Scalar::default();
    let parsed = Parser::new(&dialect).with_recursion_limit(MAX_NESTING + 1).try_with_sql(text);
    let parsed = parsed.and_then(|mut parser| {
        let expr = parser.parse_expr()?;
        match parser.next_token() {
            end if end.token == Token::EOF => Ok(expr),
            extra => parser.expected("an operator (put a name that has spaces in double quotes)", extra),
        }
    });
    parsed.map_err(|error| match error {
        _ if dialect.operators.get() > MAX_OPERATORS => {
            format!("the expression has over {MAX_OPERATORS} operators; use `in`, or split it")
        }
        ParserError::RecursionLimitExceeded => format!("the expression nests over {MAX_NESTING} deep"),
        ParserError::TokenizerError(message) | ParserError::ParserError(message) => {
            format!("the expression does not parse. {}", message.replace("found: EOF", "found its end"))
        }
    })
}

/// Standard SQL, in which nearly any word can name a field.
#[derive(Debug, Default)]
struct Scalar {
    operators: Cell<usize>,
}

impl Dialect for Scalar {
    fn is_identifier_start(&self, letter: char) -> bool {
        letter == '_' || letter.is_alphabetic()
    }

    fn is_identifier_part(&self, letter: char) -> bool {
        letter == '_' || letter.is_alphanumeric() || !(letter.is_ascii() || letter.is_whitespace())
    }

    fn supports_comma_separated_trim(&self) -> bool {
        true
    }

    fn supports_filter_during_aggregation(&self) -> bool {
        true
    }

    fn allow_extract_custom(&self) -> bool {
        true
    }

    /// Settles what a word is from the next token. Left alone, the parser tries each reading in
    /// turn, and reports the last one's error in place of the real one.
    fn parse_prefix(&self, parser: &mut Parser) -> Option<Result<Expr, ParserError>> {
        use Keyword::*;
        let Token::Word(word) = parser.peek_token().token else { return None };
        let next = parser.peek_nth_token(1).token;
        let parse_rest: fn(&mut Parser) -> Result<Expr, ParserError> = match (word.keyword, next) {
            (NULL | TRUE | FALSE, _) | (INTERVAL, Token::Number(..)) => return None,
            (DATE | TIMESTAMP | TIMESTAMPTZ | INTERVAL, Token::SingleQuotedString(_)) => return None,
            (SUBSTRING | SUBSTR, Token::LParen) => return Some(parser.parse_substring()),
            (POSITION, Token::LParen) => return None,
            (AND | OR | WHEN | THEN | ELSE | SELECT, _) => {
                return Some(parser.expected("a value", parser.peek_token()));
            }
            (CASE, _) => |parser| parser.parse_case_expr(),
            (NOT, _) => |parser| parser.parse_not(),
            (CAST, Token::LParen) => |parser| parser.parse_cast_expr(CastKind::Cast),
            (TRY_CAST, Token::LParen) => |parser| parser.parse_cast_expr(CastKind::TryCast),
            (EXTRACT, Token::LParen) => |parser| parser.parse_extract_expr(),
            (TRIM, Token::LParen) => |parser| parser.parse_trim_expr(),
            (_, Token::LParen) => {
                let name = word.into_ident(parser.next_token().span);
                return Some(parser.parse_function(ObjectName::from(vec![name])));
            }
            _ => return Some(Ok(Expr::Identifier(word.into_ident(parser.next_token().span)))),
        };
        parser.advance_token();
        Some(parse_rest(parser))
    }

    /// `||` binds more loosely than arithmetic, as in PostgreSQL.
    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        (parser.peek_token_ref().token == Token::StringConcat)
            .then(|| Ok(self.prec_value(Precedence::PgOther)))
    }

    /// A chain of operators parses in a loop, yet makes a tree that is dropped by recursion.
    fn parse_infix(&self, _: &mut Parser, _: &Expr, _: u8) -> Option<Result<Expr, ParserError>> {
        self.operators.set(self.operators.get() + 1);
        (self.operators.get() > MAX_OPERATORS).then_some(Err(ParserError::RecursionLimitExceeded))
    }
}
