//! Real servers on loopback, each for the length of one test.

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use samovar_toolchain::{Environment, output};

use crate::project::wait_until;

/// A program from the path, or else from conda-forge. Without one, a test says so and is skipped,
/// except in CI.
fn program(name: &str, environment: &Environment) -> Option<PathBuf> {
    if output(Command::new(name).arg("--version")).is_some() {
        return Some(name.into());
    }
    let installed = environment.install(&|message| eprintln!("{message}")).unwrap();
    if installed.is_none() {
        assert!(std::env::var_os("CI").is_none(), "{name} is missing, and so is micromamba");
        // Not by `eprintln!`, which a test that passes keeps to itself.
        std::io::Write::write_all(
            &mut std::io::stderr(),
            format!("SKIPPED: install {name} to run this test\n").as_bytes(),
        )
        .unwrap();
    }
    installed.map(|folder| folder.join(name))
}

pub struct Service {
    process: Child,
    pub port: u16,
}

impl Service {
    pub fn redis() -> Option<Self> {
        let mut command = Command::new(program(
            "redis-server",
            &Environment { name: "redis", packages: &["redis-server"] },
        )?);
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        command.args(["--bind", "127.0.0.1", "--save", "", "--port", &port.to_string()]);
        let service = Self { process: command.stdout(Stdio::null()).spawn().unwrap(), port };
        wait_until("Redis listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        Some(service)
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
