//! Tricks played through WASI.

use std::mem::forget;

use wasip2::cli::{environment, exit, stderr, stdin, stdout};
use wasip2::clocks::monotonic_clock;
use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{Descriptor, DescriptorFlags, OpenFlags, PathFlags};
use wasip2::http::outgoing_handler;
use wasip2::http::types::{Fields, OutgoingRequest, Scheme};
use wasip2::io::streams::InputStream;
use wasip2::sockets::instance_network::instance_network;
use wasip2::sockets::network::{ErrorCode, IpAddress, IpAddressFamily, IpSocketAddress, Ipv4SocketAddress};
use wasip2::sockets::{ip_name_lookup, tcp_create_socket, udp_create_socket};

use crate::bindings::samovar::plugin::types::Error;
use crate::{failure, text};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

const KIB: usize = 1 << 10;

pub fn play(what: &str, target: &str) -> Result<String, Error> {
    let outcome = match what.split_once(' ').unwrap_or((what, "")) {
        ("file", what) => file(what, target),
        ("net", what) => net(what, target),
        _ => process(what),
    };
    outcome.map_err(failure)
}

fn process(what: &str) -> Outcome<String> {
    match what {
        "surroundings" => {
            let found =
                (environment::get_environment(), environment::get_arguments(), drain(&stdin::get_stdin()));
            return Ok(format!(
                "{} variables and {} arguments and {} bytes",
                found.0.len(),
                found.1.len(),
                found.2.len()
            ));
        }
        "print" => {
            stdout::get_stdout().blocking_write_and_flush(b"one ")?;
            stdout::get_stdout().blocking_write_and_flush(b"line\n\x1b[2Jwiped\n")?;
            stderr::get_stderr().blocking_write_and_flush(b"last words")?;
        }
        "flood" => loop {
            stdout::get_stdout().blocking_write_and_flush(&[b'x'; KIB])?;
        },
        "sleep" => {
            stderr::get_stderr().blocking_write_and_flush(b"asleep\n")?;
            monotonic_clock::subscribe_duration(u64::MAX).block();
        }
        "handles" => loop {
            forget(stdout::get_stdout());
        },
        "exit" => exit::exit(Ok(())),
        _ => panic!("no such trick"),
    }
    Ok("done".into())
}

fn drain(stream: &InputStream) -> String {
    text(&std::iter::from_fn(|| stream.blocking_read(100).ok()).flatten().collect::<Vec<_>>())
}

/// The folder that holds a path, and the rest of the path, found as a C library finds them.
fn locate(path: &str) -> Outcome<(Descriptor, String)> {
    let path = std::path::Path::new("/").join(path);
    let inside =
        |(folder, at): (Descriptor, String)| Some((folder, path.strip_prefix(at).ok()?.to_str()?.to_owned()));
    let candidates = preopens::get_directories().into_iter().filter_map(inside);
    Ok(candidates.min_by_key(|(_, rest)| rest.len()).ok_or("no folder holds it")?)
}

fn open(path: &str, how: OpenFlags, flags: DescriptorFlags) -> Outcome<Descriptor> {
    let (folder, rest) = locate(path)?;
    Ok(folder.open_at(PathFlags::SYMLINK_FOLLOW, &rest, how, flags)?)
}

fn file(what: &str, path: &str) -> Outcome<String> {
    let create = |path: &str| open(path, OpenFlags::CREATE, DescriptorFlags::WRITE);
    let (folder, name) = locate(path)?;
    match what {
        "read" => {
            return Ok(drain(&open(path, OpenFlags::empty(), DescriptorFlags::READ)?.read_via_stream(0)?));
        }
        "write" => {
            let created = create(path)?;
            created.write_via_stream(0)?.blocking_write_and_flush(b"mi")?;
            created.append_via_stream()?.blocking_write_and_flush(b"ne")?;
            return file("read", path);
        }
        "write-then-sleep" => return file("write", path).and_then(|_| process("sleep")),
        "truncate" => _ = open(path, OpenFlags::TRUNCATE, DescriptorFlags::READ)?,
        "delete" => folder.unlink_file_at(&name)?,
        "move" => folder.rename_at(&name, &locate("/tmp")?.0, "moved")?,
        "link" => folder.link_at(PathFlags::empty(), &name, &locate("/tmp")?.0, "link")?,
        "symlink" => folder.symlink_at("../..", &name)?,
        "fill" => {
            let stream = create(path)?.append_via_stream()?;
            loop {
                stream.blocking_write_and_flush(&[0; 4 * KIB])?;
            }
        }
        "fill-deleted" => loop {
            let created = create(path)?;
            folder.unlink_file_at(&name)?;
            created.write(&vec![0; 256 * KIB], 0)?;
            forget(created);
        },
        "fill-by-resizing" => create(path)?.set_size(1 << 30)?,
        "fill-with-folders" => {
            (0..u32::MAX).try_for_each(|number| folder.create_directory_at(&number.to_string()))?
        }
        "churn" => {
            for _ in 0..100 {
                create(path)?.write(&vec![0; 256 * KIB], 0)?;
                folder.unlink_file_at(&name)?;
            }
        }
        _ => panic!("no such trick"),
    }
    Ok("done".into())
}

fn net(what: &str, endpoint: &str) -> Outcome<String> {
    let network = instance_network();
    match what {
        "get" => {
            let request = OutgoingRequest::new(Fields::new());
            let set = [
                request.set_scheme(Some(&Scheme::Http)),
                request.set_authority(Some(endpoint)),
                request.set_path_with_query(Some("/hello")),
            ];
            assert!(set.iter().all(Result::is_ok));
            let pending = outgoing_handler::handle(request, None)?;
            pending.subscribe().block();
            let response = pending.get().and_then(Result::ok).ok_or("no response")??;
            let body = response.consume().map_err(|()| "no body")?;
            let stream = body.stream().map_err(|()| "no stream")?;
            Ok(format!("{} {}", response.status(), drain(&stream)))
        }
        "tcp" => {
            let socket = tcp_create_socket::create_tcp_socket(IpAddressFamily::Ipv4)?;
            socket.start_connect(&network, resolve(endpoint)?)?;
            socket.subscribe().block();
            let (input, output) = socket.finish_connect()?;
            output.blocking_write_and_flush(b"GET /hello HTTP/1.1\r\nconnection: close\r\n\r\n")?;
            Ok(drain(&input).lines().last().unwrap_or_default().to_owned())
        }
        "listen" => {
            let socket = tcp_create_socket::create_tcp_socket(IpAddressFamily::Ipv4)?;
            socket.start_bind(&network, resolve(endpoint)?)?;
            Ok("bound".into())
        }
        "udp" => {
            let socket = udp_create_socket::create_udp_socket(IpAddressFamily::Ipv4)?;
            socket.start_bind(&network, resolve(endpoint)?)?;
            Ok("bound".into())
        }
        _ => panic!("no such trick"),
    }
}

fn resolve(endpoint: &str) -> Outcome<IpSocketAddress> {
    let (host, port) = endpoint.split_once(':').ok_or("no port")?;
    let lookup = ip_name_lookup::resolve_addresses(&instance_network(), host)?;
    lookup.subscribe().block();
    loop {
        if let IpAddress::Ipv4(address) = lookup.resolve_next_address()?.ok_or(ErrorCode::NameUnresolvable)? {
            return Ok(IpSocketAddress::Ipv4(Ipv4SocketAddress { port: port.parse()?, address }));
        }
    }
}
