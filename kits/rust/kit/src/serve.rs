//! The serving loop: framing, ids and errors.

use std::any::Any;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::OnceLock;

use serde_json::{json, Value};

use crate::driver::Driver;
use crate::{Game, Result};

pub fn serve<G: Game>(driver: &mut Driver<G>, hello: Value) -> io::Result<()> {
    let Ok(port) = std::env::var("TWINSTEP_PORT") else {
        return answer_all(io::stdin().lock(), replies(), driver, hello);
    };
    let connection = TcpStream::connect(format!("127.0.0.1:{port}"))?;
    connection.set_nodelay(true)?;
    answer_all(BufReader::new(&connection), &connection, driver, hello)
}

fn answer_all<G: Game>(
    input: impl BufRead,
    mut output: impl Write,
    driver: &mut Driver<G>,
    hello: Value,
) -> io::Result<()> {
    let mut reply = Vec::new();
    for line in input.lines() {
        let request: Value = serde_json::from_str(&line?)?;
        reply.clear();
        let attempt = AssertUnwindSafe(|| answer(&request, driver, &hello, &mut reply));
        if let Err(error) = catch_unwind(attempt).unwrap_or_else(|panic| Err(text_of(&*panic))) {
            let code = match request["op"].as_str() {
                Some("load") => "load_failed",
                Some("execute") => "engine_error",
                _ => "unknown_op",
            };
            let error = json!({"code": code, "message": error.to_string()});
            reply = serde_json::to_vec(&json!({"id": request["id"], "error": error}))?;
        }
        reply.push(b'\n');
        output.write_all(&reply)?;
    }
    Ok(())
}

fn answer<G: Game>(
    request: &Value,
    driver: &mut Driver<G>,
    hello: &Value,
    reply: &mut Vec<u8>,
) -> Result {
    let mut members = match (request["op"].as_str(), request["program"].as_str()) {
        (Some("hello"), _) => hello.clone(),
        (Some("load"), Some(program)) => driver.game.load(program).map(|()| json!({}))?,
        (Some("execute"), _) => return driver.execute(request, reply),
        _ => return Err(format!("this engine has no op {}", request["op"]).into()),
    };
    members["id"] = request["id"].clone();
    Ok(serde_json::to_writer(reply, &members)?)
}

fn text_of(panic: &dyn Any) -> Box<dyn std::error::Error> {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let text = formatted.or(panic.downcast_ref::<&str>().copied());
    text.unwrap_or("the game panicked").into()
}

/// Keeps standard output for replies, and sends prints to standard error.
///
/// Serving does this too. Call it at the start of `main` if the game prints before that.
pub fn claim_stdout() {
    replies();
}

fn replies() -> &'static File {
    static REPLIES: OnceLock<File> = OnceLock::new();
    REPLIES.get_or_init(|| divert_stdout().expect("standard output must be open"))
}

#[cfg(unix)]
fn divert_stdout() -> io::Result<File> {
    use std::ffi::c_int;
    use std::os::fd::AsFd;

    extern "C" {
        fn dup2(from: c_int, to: c_int) -> c_int;
    }
    let replies = io::stdout().as_fd().try_clone_to_owned()?;
    // SAFETY: descriptor 1 stays open, and no memory is passed.
    if unsafe { dup2(2, 1) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(replies.into())
}

#[cfg(windows)]
fn divert_stdout() -> io::Result<File> {
    use std::os::windows::io::{AsHandle, AsRawHandle, RawHandle};

    const STD_OUTPUT_HANDLE: u32 = -11_i32 as u32;
    #[link(name = "kernel32")]
    extern "system" {
        fn SetStdHandle(which: u32, handle: RawHandle) -> i32;
    }
    let replies = io::stdout().as_handle().try_clone_to_owned()?;
    // SAFETY: the handle of standard error stays open for the life of the process.
    if unsafe { SetStdHandle(STD_OUTPUT_HANDLE, io::stderr().as_raw_handle()) } == 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(replies.into())
}
