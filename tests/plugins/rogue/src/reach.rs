//! Tricks that reach outside through the contract's own interfaces.

use crate::bindings::samovar::plugin::files::{self, File};
use crate::bindings::samovar::plugin::http::{Exchange, Header, Request};
use crate::bindings::samovar::plugin::tcp::Socket;
use crate::bindings::samovar::plugin::types::Error;
use crate::bindings::samovar::plugin::variables;
use crate::{DEFAULT_PATH, failure, text};

pub fn play(what: &str, target: &str) -> Result<String, Error> {
    match what {
        "read" => Ok(text(&File::open(target)?.read(0, 100)?)),
        "default" => play("read", DEFAULT_PATH),
        "list" => Ok(files::glob(target)?.join(" ")),
        "write" => File::create(target, false)?.write(b"mine").map(|()| "written".into()),
        "write-then-trap" => play("write", target).map(|_| panic!("on purpose")),
        "scratch" => {
            let file = File::scratch()?;
            file.write(target.as_bytes())?;
            Ok(text(&file.read(0, 100)?))
        }
        "variable" => Ok(variables::get(target)?.unwrap_or_default()),
        "get" => body(&start("GET", target, "")?),
        "post" => body(&start("POST", target, "payload")?),
        "get-twice" => Ok(play("get", target)? + &play("get", target)?),
        "get-together" => {
            let exchanges = [start("GET", target, "")?, start("GET", target, "")?];
            exchanges.iter().map(body).collect()
        }
        "get-past-failure" => {
            let exchange = start("GET", target, "")?;
            body(&exchange).or_else(|_| body(&exchange))
        }
        "tcp" | "tls" => {
            let (host, port) = target.rsplit_once(':').ok_or_else(|| failure("no port"))?;
            let socket = Socket::connect(host, port.parse().map_err(failure)?, what == "tls")?;
            socket.write(b"GET /hello HTTP/1.1\r\nconnection: close\r\n\r\n")?;
            let answer = drain(|| socket.read(7))?;
            Ok(answer.lines().last().unwrap_or_default().to_owned())
        }
        _ => panic!("no such trick"),
    }
}

fn start(method: &str, url: &str, body: &str) -> Result<Exchange, Error> {
    let header = |name: &str, value: &str| Header { name: name.into(), value: value.into() };
    let headers = vec![header("x-api-key", "key"), header("accept", "text/plain")];
    Exchange::start(&Request { method: method.into(), url: url.into(), headers, body: body.into() })
}

fn body(exchange: &Exchange) -> Result<String, Error> {
    Ok(format!("{} {}", exchange.head()?.status, drain(|| exchange.read(3))?))
}

fn drain(read: impl Fn() -> Result<Vec<u8>, Error>) -> Result<String, Error> {
    let mut bytes = Vec::new();
    loop {
        match read()? {
            more if more.is_empty() => return Ok(text(&bytes)),
            more => bytes.extend(more),
        }
    }
}
