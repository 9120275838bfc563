//! Between UTF-8 and a file's own encoding.

use std::io::{self, BufRead, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use samovar_sdk::{Error, Result};

#[derive(Clone, Copy)]
pub struct Charset(&'static Encoding);

impl Charset {
    /// From a config's `encoding`.
    pub fn new(label: Option<&str>) -> Result<Self> {
        let Some(label) = label else { return Ok(Self(UTF_8)) };
        Encoding::for_label_no_replacement(label.as_bytes()).map(Self).ok_or_else(|| {
            Error::config(
                "/encoding",
                format!("`{label}` is not an encoding such as UTF-8, GBK or Windows-1252"),
            )
        })
    }

    pub fn name(self) -> &'static str {
        self.0.name()
    }

    pub fn is_utf16(self) -> bool {
        self.0 == UTF_16LE || self.0 == UTF_16BE
    }

    /// The stream as UTF-8. A byte-order mark overrides the charset, and is dropped.
    pub fn decode(self, mut bytes: Box<dyn BufRead>) -> io::Result<Box<dyn BufRead>> {
        let (encoding, mark) = Encoding::for_bom(bytes.fill_buf()?).unwrap_or((self.0, 0));
        bytes.consume(mark);
        if encoding == UTF_8 {
            return Ok(bytes);
        }
        let decoder = Some(encoding.new_decoder_without_bom_handling());
        Ok(Box::new(io::BufReader::with_capacity(1 << 16, Decoding { bytes, decoder })))
    }

    /// UTF-8 text in this charset. None if it lacks one of the characters.
    pub fn encode(self, text: Vec<u8>) -> Option<Vec<u8>> {
        if self.0 == UTF_8 {
            return Some(text);
        }
        let text = simdutf8::basic::from_utf8(&text).ok()?;
        if self.is_utf16() {
            let bytes = if self.0 == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return Some(text.encode_utf16().flat_map(bytes).collect());
        }
        let (bytes, _, lossy) = self.0.encode(text);
        (!lossy).then(|| bytes.into_owned())
    }
}

/// Turns a malformed sequence into a byte that UTF-8 never has, so that just its row is rejected.
struct Decoding {
    bytes: Box<dyn BufRead>,
    /// None after the end.
    decoder: Option<Decoder>,
}

impl Read for Decoding {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.decoder {
            let input = self.bytes.fill_buf()?;
            let (last, room) = (input.is_empty(), out.len() - 1);
            let (result, read, mut written) =
                decoder.decode_to_utf8_without_replacement(input, &mut out[..room], last);
            self.bytes.consume(read);
            match result {
                DecoderResult::Malformed(..) => {
                    out[written] = 0xff;
                    written += 1;
                }
                DecoderResult::InputEmpty if last => self.decoder = None,
                DecoderResult::InputEmpty | DecoderResult::OutputFull => {}
            }
            if written > 0 {
                return Ok(written);
            }
        }
        Ok(0)
    }
}
