//! Just enough of RESP 2, with pipelining.

use std::io::{BufRead, BufReader, Read, Write};

use samovar_sdk::host::Socket;
use samovar_sdk::{Error, Result};

pub enum Reply {
    Null,
    Text(Vec<u8>),
    List(Vec<Reply>),
    Refusal(String),
}

impl Reply {
    pub fn into_list(self) -> Result<Vec<Reply>> {
        if let Reply::List(items) = self { Ok(items) } else { Err(garbled()) }
    }

    pub fn into_text(self) -> Result<Vec<u8>> {
        if let Reply::Text(text) = self { Ok(text) } else { Err(garbled()) }
    }
}

fn garbled() -> Error {
    Error::fatal("the server's reply is not what Redis would send")
}

/// Where a server is, and how to sign in to it.
pub struct Address {
    host: String,
    port: u16,
    tls: bool,
    database: Option<String>,
    password: Option<String>,
}

impl Address {
    pub fn new(url: &str, password: Option<String>) -> Result<Self> {
        let parsed = url.parse::<http::Uri>().ok().filter(|_| !url.contains('@')).and_then(|uri| {
            let tls = match uri.scheme_str()? {
                "redis" => false,
                "rediss" => true,
                _ => return None,
            };
            let database = uri.path().strip_prefix('/').filter(|path| !path.is_empty()).map(str::to_owned);
            Some(Self { host: uri.host()?.to_owned(), port: uri.port_u16()?, tls, database, password })
        });
        parsed.ok_or_else(|| {
            Error::config("/url", "expected `redis://HOST:PORT[/DATABASE]`, or `rediss://` for TLS")
        })
    }

    fn connect(&self) -> Result<BufReader<Socket>> {
        let connect = if self.tls { Socket::connect_tls } else { Socket::connect };
        Ok(BufReader::with_capacity(64 << 10, connect(&self.host, self.port)?))
    }
}

/// Connects when the first reply is wanted, so that planning needs no server.
pub struct Client {
    address: Address,
    socket: Option<BufReader<Socket>>,
    unsent: Vec<u8>,
}

impl Client {
    pub fn new(address: Address) -> Self {
        Self { address, socket: None, unsent: Vec::new() }
    }

    /// Adds a command to those that the next [`reply`](Self::reply) sends together.
    pub fn queue(&mut self, words: &[&[u8]]) {
        encode(words, &mut self.unsent);
    }

    /// The reply to the earliest command that has not had one.
    pub fn reply(&mut self) -> Result<Reply> {
        let socket = match &mut self.socket {
            Some(socket) => socket,
            unconnected => unconnected.insert(sign_in(&self.address)?),
        };
        socket.get_mut().write_all(&std::mem::take(&mut self.unsent))?;
        decode(socket)
    }

    /// Runs one command, whose refusal fails the step.
    pub fn call(&mut self, words: &[&[u8]]) -> Result<Reply> {
        self.queue(words);
        accepted(self.reply()?)
    }
}

fn accepted(reply: Reply) -> Result<Reply> {
    if let Reply::Refusal(reason) = reply {
        Err(Error::fatal(format!("Redis refused: {reason}")))
    } else {
        Ok(reply)
    }
}

fn sign_in(address: &Address) -> Result<BufReader<Socket>> {
    let mut socket = address.connect()?;
    for (command, argument) in [("AUTH", &address.password), ("SELECT", &address.database)] {
        let Some(argument) = argument else { continue };
        let mut request = Vec::new();
        encode(&[command.as_bytes(), argument.as_bytes()], &mut request);
        socket.get_mut().write_all(&request)?;
        accepted(decode(&mut socket)?)?;
    }
    Ok(socket)
}

/// Each word goes with its length, so no value can become a command.
fn encode(words: &[&[u8]], out: &mut Vec<u8>) {
    out.extend(format!("*{}\r\n", words.len()).bytes());
    for word in words {
        out.extend(format!("${}\r\n", word.len()).bytes());
        out.extend_from_slice(word);
        out.extend(b"\r\n");
    }
}

fn decode(socket: &mut BufReader<Socket>) -> Result<Reply> {
    let mut line = String::new();
    if socket.read_line(&mut line)? == 0 {
        return Err(Error::retry("Redis closed the connection"));
    }
    let (kind, rest) = line.trim_end().split_at_checked(1).ok_or_else(garbled)?;
    Ok(match (kind, rest.parse::<usize>()) {
        ("+" | ":", _) => Reply::Text(rest.into()),
        ("-", _) => Reply::Refusal(rest.into()),
        ("$" | "*", _) if rest == "-1" => Reply::Null,
        ("$", Ok(length)) => {
            let mut text = vec![0; length + 2];
            socket.read_exact(&mut text)?;
            text.truncate(length);
            Reply::Text(text)
        }
        ("*", Ok(length)) => Reply::List((0..length).map(|_| decode(socket)).collect::<Result<_>>()?),
        _ => return Err(garbled()),
    })
}
