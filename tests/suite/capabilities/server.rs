//! A small HTTP server on loopback, which remembers what it was sent.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Mutex};
use std::thread;

use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub struct Server {
    pub port: u16,
    state: Arc<State>,
    listener: TcpListener,
}

struct State {
    connections: AtomicUsize,
    requests: Mutex<Vec<String>>,
    pair: Barrier,
}

impl Server {
    /// Lets clients connect, and never says a word.
    pub fn silent() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state = State { connections: 0.into(), requests: Mutex::default(), pair: Barrier::new(2) };
        Self { port: listener.local_addr().unwrap().port(), state: Arc::new(state), listener }
    }

    pub fn plain() -> Self {
        Self::silent().serve(None)
    }

    /// A server with a certificate for `localhost`, and that certificate as PEM.
    #[allow(deprecated, reason = "it uses ring, as the host does")]
    pub fn secure() -> (Self, String) {
        let issued = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        let chain = vec![issued.cert.der().clone()];
        let config =
            ServerConfig::builder().with_no_client_auth().with_single_cert(chain, issued.signing_key.into());
        (Self::silent().serve(Some(Arc::new(config.unwrap()))), issued.cert.pem())
    }

    fn serve(self, tls: Option<Arc<ServerConfig>>) -> Self {
        let (listener, state) = (self.listener.try_clone().unwrap(), self.state.clone());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                state.connections.fetch_add(1, SeqCst);
                let (state, tls) = (state.clone(), tls.clone());
                thread::spawn(move || {
                    let Some(tls) = tls else { return state.converse(stream) };
                    let mut stream = StreamOwned::new(ServerConnection::new(tls).unwrap(), stream);
                    state.converse(&mut stream)?;
                    stream.conn.send_close_notify();
                    stream.flush()
                });
            }
        });
        self
    }

    pub fn endpoint(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.endpoint())
    }

    pub fn connections(&self) -> usize {
        self.state.connections.load(SeqCst)
    }

    pub fn requests(&self) -> Vec<String> {
        self.state.requests.lock().unwrap().clone()
    }
}

impl State {
    /// `/302?to=URL` and the like redirect, `/pair` waits for a second request, and `/cut` ends early.
    fn converse(&self, stream: impl Read + Write) -> io::Result<()> {
        let mut stream = BufReader::new(stream);
        loop {
            let request = read_request(&mut stream)?;
            self.requests.lock().unwrap().push(request.clone());
            let target = request.split(' ').nth(1).unwrap();
            if target == "/pair" {
                self.pair.wait();
            }
            let response = match target[1..].split_once("?to=") {
                Some((status, to)) => {
                    format!("{status} Moved\r\nlocation: {to}\r\ncontent-length: 0\r\n\r\n")
                }
                None if target == "/cut" => "200 OK\r\ncontent-length: 50\r\n\r\nhello".to_owned(),
                None => "200 OK\r\ncontent-length: 5\r\n\r\nhello".to_owned(),
            };
            stream.get_mut().write_all(format!("HTTP/1.1 {response}").as_bytes())?;
            if target == "/cut" || request.contains("connection: close") {
                return Ok(());
            }
        }
    }
}

fn read_request(stream: &mut impl BufRead) -> io::Result<String> {
    let mut request = String::new();
    while !request.ends_with("\r\n\r\n") {
        if stream.read_line(&mut request)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let length = request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    stream.take(length.unwrap_or(0)).read_to_string(&mut request)?;
    Ok(request)
}
