//! Compiles components in a child process, so that a hostile one can exhaust or crash only that.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, setrlimit};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use wasmtime::{Config, Engine, ProfilingStrategy};

use crate::LoadError;

/// The argument that must make this program call [`compile_standard_input`].
pub const COMPILE_COMMAND: &str = "compile-plugin";

const MOST_TIME: Duration = Duration::from_secs(180);
const MOST_MEMORY: u64 = 4 << 30;

/// Parent and child must agree on these settings.
pub fn engine() -> wasmtime::Result<Engine> {
    let mut config = Config::new();
    config.epoch_interruption(true);
    if std::env::var_os("SAMOVAR_PERF_MAP").is_some() {
        config.profiler(ProfilingStrategy::PerfMap);
    }
    Engine::new(&config)
}

/// Machine code for a component, as Wasmtime serialises it.
pub async fn compile(wasm: &[u8]) -> Result<Vec<u8>, LoadError> {
    let finished = tokio::time::timeout(MOST_TIME, run_child(wasm)).await;
    let output = finished
        .map_err(|_| LoadError::Compile(format!("that took over {} seconds", MOST_TIME.as_secs())))?
        .map_err(|error| LoadError::Compile(format!("cannot run the compiler: {error}")))?;
    match output.status.code() {
        Some(0) => Ok(output.stdout),
        Some(_) => Err(LoadError::Compile(String::from_utf8_lossy(&output.stderr).trim().to_owned())),
        None => Err(LoadError::Compile(format!(
            "the compiler was stopped ({}), perhaps for needing over {} GiB of memory",
            output.status,
            MOST_MEMORY >> 30
        ))),
    }
}

async fn run_child(wasm: &[u8]) -> io::Result<std::process::Output> {
    // On Linux, this very program, even if an upgrade has replaced its file.
    let program =
        if cfg!(target_os = "linux") { PathBuf::from("/proc/self/exe") } else { std::env::current_exe()? };
    let mut command = Command::new(program);
    command.arg(COMPILE_COMMAND).env_clear().kill_on_drop(true);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // If the child dies early, its status says why.
        _ = stdin.write_all(wasm).await;
    }
    child.wait_with_output().await
}

/// The child's side: a component on standard input becomes machine code on standard output.
pub fn compile_standard_input() -> Result<(), String> {
    let compile = || -> wasmtime::Result<()> {
        // Processor time too, in case the parent is killed and no one is left to keep the time.
        let cores = std::thread::available_parallelism()?.get() as u64;
        for (resource, most) in
            [(Resource::Data, MOST_MEMORY), (Resource::Cpu, MOST_TIME.as_secs() * cores), (Resource::Core, 0)]
        {
            // This fails only where a stricter limit holds already.
            _ = setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) });
        }
        let mut wasm = Vec::new();
        io::stdin().read_to_end(&mut wasm)?;
        let mut out = io::stdout().lock();
        out.write_all(&engine()?.precompile_component(&wasm)?)?;
        Ok(out.flush()?)
    };
    compile().map_err(|error| format!("{error:#}"))
}
