//! Senders, a web server and a client, all on loopback.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpStream, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::sync::atomic::{AtomicU32, Ordering};

use gst_app::AppSrc;
use oxhttp::model::{Body, Response};

use crate::video::{FRAME, Pipeline};

const HOST: Ipv4Addr = Ipv4Addr::LOCALHOST;
const DATAGRAM: usize = 1316;

/// Free for TCP and UDP, as is the next, which RTCP takes. It lies below those that the system
/// assigns, so that no client gets it in the meantime.
pub fn free_port() -> u16 {
    static TRIED: AtomicU32 = AtomicU32::new(0);
    // A socket bound on trial could live on in a child that another test is just starting.
    let tables = ["tcp", "tcp6", "udp", "udp6"].map(|table| format!("/proc/net/{table}"));
    let sockets = tables
        .map(|table| std::fs::read_to_string(table).unwrap_or_default())
        .concat();
    let is_free = |port: u16| !sockets.contains(&format!(":{port:04X} "));
    loop {
        let number = std::process::id() * 61 + TRIED.fetch_add(1, Ordering::Relaxed);
        let port = 12_000 + 2 * (number % 10_000) as u16;
        if is_free(port) && is_free(port + 1) && claim(port) {
            return port;
        }
    }
}

/// A port also looks free while its monitor reconnects, so other test processes need to be told.
fn claim(port: u16) -> bool {
    let name = SocketAddr::from_abstract_name(format!("vmaf-twin-test-port-{port}"));
    name.and_then(|name| UnixDatagram::bind_addr(&name))
        .map(std::mem::forget)
        .is_ok()
}

/// Sends one frame's part of a transport stream.
pub type Sender = Box<dyn FnMut(&[u8])>;

pub fn udp(port: u16) -> Sender {
    let socket = UdpSocket::bind((HOST, 0)).unwrap();
    Box::new(move |chunk| {
        for datagram in chunk.chunks(DATAGRAM) {
            socket.send_to(datagram, (HOST, port)).unwrap();
        }
    })
}

/// As RFC 2250 has it.
pub fn rtp(port: u16) -> Sender {
    let socket = UdpSocket::bind((HOST, 0)).unwrap();
    let (mut sequence, mut time) = (0_u16, 0_u32);
    Box::new(move |chunk| {
        for payload in chunk.chunks(DATAGRAM) {
            let parts = [
                &[0x80, 33][..],
                &sequence.to_be_bytes(),
                &time.to_be_bytes(),
                b"ssrc",
                payload,
            ];
            socket.send_to(&parts.concat(), (HOST, port)).unwrap();
            sequence += 1;
        }
        time += 90 * FRAME.as_millis() as u32;
    })
}

/// It calls with its first frame, and hangs up when it is dropped.
pub fn srt(uri: String) -> Sender {
    let mut call = None;
    Box::new(move |chunk| {
        let description = format!("appsrc name=app ! srtsink uri={uri:?} sync=false");
        let source: AppSrc = call
            .get_or_insert_with(|| Pipeline::play(&description))
            .app();
        for datagram in chunk.chunks(DATAGRAM) {
            source
                .push_buffer(gst::Buffer::from_slice(datagram.to_vec()))
                .unwrap();
        }
    })
}

/// Answers each path with its content, or else with 404. Returns the port.
pub fn serve(content: impl Fn(&str) -> Option<Vec<u8>> + Send + Sync + 'static) -> u16 {
    let port = free_port();
    let server = oxhttp::Server::new(move |request| {
        let body = content(request.uri().path());
        let response = Response::builder().status(if body.is_some() { 200 } else { 404 });
        response.body(Body::from(body.unwrap_or_default())).unwrap()
    });
    server.bind((HOST, port)).spawn().unwrap();
    port
}

/// The body of the answer.
pub fn get(port: u16, path: &str) -> io::Result<String> {
    let (mut stream, mut answer) = (TcpStream::connect((HOST, port))?, String::new());
    stream.write_all(format!("GET {path} HTTP/1.0\r\nHost: {HOST}\r\n\r\n").as_bytes())?;
    stream.read_to_string(&mut answer)?;
    Ok(answer
        .split_once("\r\n\r\n")
        .unwrap_or_default()
        .1
        .to_owned())
}
