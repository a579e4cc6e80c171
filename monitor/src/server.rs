//! Serves the status page, the metrics and the monitor's health.
//!
//! When too many connections are open, the oldest is closed, so that idle ones cannot keep a scrape
//! out. The small HTTP servers on offer either stop accepting then, or run out of file handles.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use prometheus::{TEXT_FORMAT, TextEncoder};

use crate::{board::Board, page};

const MOST_CONNECTIONS: usize = 128;
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const MOST_REQUEST_BYTES: usize = 16 << 10;
/// The page runs no script, and loads nothing from elsewhere.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src 'self' data:";
const STACK_BYTES: usize = 256 << 10;

/// It runs until the program ends.
pub fn start(address: SocketAddr, board: Arc<Board>) -> Result<()> {
    TcpListener::bind(address)
        .and_then(|listener| thread::Builder::new().spawn(move || accept(&listener, &board)))
        .map(drop)
        .with_context(|| format!("cannot serve metrics on {address}; --listen names another place"))
}

fn accept(listener: &TcpListener, board: &Arc<Board>) {
    let mut open: VecDeque<Weak<TcpStream>> = VecDeque::new();
    for accepted in listener.incoming() {
        open.retain(|connection| connection.strong_count() > 0);
        if accepted.is_err() || open.len() == MOST_CONNECTIONS {
            let oldest = open.pop_front().and_then(|oldest| oldest.upgrade());
            oldest.map(|oldest| oldest.shutdown(Shutdown::Both));
        }
        let Ok(connection) = accepted.map(Arc::new) else {
            // The file handles may have run out.
            thread::sleep(Duration::from_millis(10));
            continue;
        };
        open.push_back(Arc::downgrade(&connection));
        let board = board.clone();
        // A client that fails, or that gets no thread, only loses its connection.
        let _ = thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || answer(&connection, &board));
    }
}

fn answer(mut connection: &TcpStream, board: &Board) -> io::Result<()> {
    connection.set_read_timeout(Some(LONGEST_WAIT))?;
    connection.set_write_timeout(Some(LONGEST_WAIT))?;
    let (method, path) = read_request(connection)?;
    let (status, kind, body) = content(path.split('?').next().unwrap_or_default(), board);
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {}\r\nCache-Control: no-store\r\n\
         Content-Security-Policy: {POLICY}\r\nConnection: close\r\n\r\n",
        body.len()
    );
    connection.write_all(&[head.as_bytes(), if method == "HEAD" { &[] } else { &body }].concat())
}

/// The status, the type and the body for a path.
fn content(path: &str, board: &Board) -> (&'static str, &'static str, Vec<u8>) {
    let text = |status, text: &str| (status, "text/plain; charset=utf-8", text.into());
    match path {
        "/" => (
            "200 OK",
            "text/html; charset=utf-8",
            page::render(&board.entries()).into(),
        ),
        "/metrics" => match TextEncoder::new().encode_to_string(&board.metrics()) {
            Ok(text) => ("200 OK", TEXT_FORMAT, text.into()),
            Err(error) => text("500 Internal Server Error", &error.to_string()),
        },
        "/healthz" if board.is_healthy() => text("200 OK", "ok\n"),
        "/healthz" => text("503 Service Unavailable", "scoring is stuck\n"),
        _ => match page::picture(path, &board.entries()) {
            Some(jpeg) => ("200 OK", "image/jpeg", jpeg),
            None => text("404 Not Found", "See /, /metrics and /healthz\n"),
        },
    }
}

/// Its method and its path.
fn read_request(mut connection: &TcpStream) -> io::Result<(String, String)> {
    let (mut bytes, mut filled) = ([0; MOST_REQUEST_BYTES], 0);
    loop {
        match connection.read(&mut bytes[filled..])? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => filled += count,
        }
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut request = httparse::Request::new(&mut headers);
        if request
            .parse(&bytes[..filled])
            .map_err(io::Error::other)?
            .is_complete()
        {
            return Ok([request.method, request.path]
                .map(|part| part.unwrap_or_default().to_owned())
                .into());
        }
    }
}
