//! Shows a remote run as a local one is shown.

use std::time::Duration;

use http_body_util::BodyExt;
use hyper::Method;
use hyper::body::Incoming;
use serde_json::Value;

use super::client::{Client, accept, with_header};
use crate::console::{note, printable};
use crate::exit::Exit;
use crate::table::table;

/// A second apart, which outlasts a restart of the server.
const MOST_RECONNECTS: u32 = 30;

/// Prints a run's log until it ends, and then its counts or its error.
pub async fn follow(client: &Client, id: &str) -> Result<(), Exit> {
    let (mut last_event, mut failures) = ("0".to_owned(), 0);
    loop {
        let request = client.request(Method::GET, &["runs", id, "events"], "");
        match client.fetch(with_header(request, "last-event-id", &last_event)?).await {
            Ok(response) => match listen(accept(response).await?, &mut last_event).await {
                Some(run) => return conclude(&run),
                None => failures = 0,
            },
            Err(error) if failures == MOST_RECONNECTS => {
                return Err(Exit::Failed.because(format_args!("lost sight of the run `{id}`: {error}")));
            }
            Err(_) => failures += 1,
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

/// The run as it ended, or None if the stream broke first.
async fn listen(mut body: Incoming, last_event: &mut String) -> Option<Value> {
    let mut unread = Vec::new();
    loop {
        unread.extend(body.frame().await?.ok()?.into_data().unwrap_or_default());
        let Some(end) = unread.windows(2).rposition(|pair| pair == b"\n\n") else { continue };
        let whole: Vec<_> = unread.drain(..end + 2).collect();
        for event in String::from_utf8_lossy(&whole).split("\n\n") {
            let field = |name| event.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
            let Some((id, data)) = field("id:").zip(field("data:")) else { continue };
            id.clone_into(last_event);
            let data: Value = serde_json::from_str(data).ok()?;
            match field("event:") {
                Some("log") => show(&data),
                Some("run") if !data["ended_at"].is_null() => return Some(data),
                _ => {}
            }
        }
    }
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), printable)
}

fn show(line: &Value) {
    let label = match line["level"].as_str() {
        Some("debug") => return,
        Some("warn") => "warning: ",
        Some("error") => "error: ",
        _ => "",
    };
    let speaker = line["step"].as_str().map(|step| format!("[{}] ", printable(step))).unwrap_or_default();
    note(format_args!("{label}{speaker}{}", text(&line["message"]).replace('\n', "\n  ")));
}

fn conclude(run: &Value) -> Result<(), Exit> {
    let list = |key: &str| run[key].as_array().into_iter().flatten();
    for problem in list("problems").filter(|problem| problem["severity"] == "warning") {
        note(format_args!("warning: {}", text(&problem["message"])));
    }
    if run["status"] != "succeeded" {
        return Err(Exit::Failed.because(text(&run["error"])));
    }
    let row =
        |step: &Value| ["name", "rows_in", "rows_out", "rows_rejected"].map(|key| text(&step[key])).into();
    note(table(&["step", "in", "out", "rejected"], list("steps").map(row), |column| column > 0));
    note("succeeded");
    Ok(())
}
