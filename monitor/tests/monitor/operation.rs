//! Pipes, ports and clients that would keep the monitor from working, or from stopping.

use std::fs::{self, File};
use std::io::Write;
use std::net::{Ipv4Addr, TcpStream};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::net::free_port;
use crate::program::{Monitor, PROGRAM, Process};
use crate::video::{Video, shots};

fn pipe_beside(file: &Path) -> PathBuf {
    let pipe = file.with_file_name("pipe");
    assert!(
        Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    pipe
}

fn udp() -> String {
    format!("udp://127.0.0.1:{}", free_port())
}

#[test]
fn a_scrape_is_answered_beside_a_thousand_idle_connections() {
    let mut monitor = Monitor::start([&udp(), &udp()], "");
    // Two processes hold them, to stay under the usual limit on open files.
    let script = format!(
        "for _ in {{1..500}}; do exec {{fd}}<>/dev/tcp/127.0.0.1/{}; done; echo open; exec sleep 200",
        monitor.port
    );
    let holders = [(); 2].map(|()| Process::start(Command::new("bash").args(["-c", &script])));
    holders
        .iter()
        .for_each(|holder| holder.wait_for_text("open"));
    let mut unfinished = TcpStream::connect((Ipv4Addr::LOCALHOST, monitor.port)).unwrap();
    unfinished.write_all(b"GET /metr").unwrap();
    assert!(monitor.metrics().contains("vmaf_feed_frames_total"));
    // The server has not just outlasted the idle ones.
    unfinished.write_all(b"ics HTTP/1.1\r\n\r\n").unwrap();
    assert!(
        std::io::read_to_string(unfinished)
            .unwrap()
            .starts_with("HTTP/1.1 200")
    );
    monitor.stop("TERM");
}

#[test]
fn a_second_monitor_on_a_unicast_port_is_refused() {
    let uris = [udp(), udp().replace("udp", "rtp")];
    let mut first = Monitor::start([&uris[0], &uris[1]], "");
    for taken in &uris {
        let mut second = Process::start(Command::new(PROGRAM).args([
            taken,
            &udp(),
            "--listen",
            &free_port().to_string(),
        ]));
        assert_eq!(second.wait().code(), Some(1));
        assert!(
            second
                .output()
                .contains("another program is receiving on that port"),
            "{}",
            second.output()
        );
    }
    first.stop("TERM");
}

#[test]
fn a_named_pipe_is_read_whole_and_its_writer_lives() {
    let video = Video::reference(shots(0..30));
    let (pipe, bytes) = (pipe_beside(&video.path), fs::read(&video.path).unwrap());
    for _ in 0..5 {
        let mut monitor = Process::start(
            Command::new(PROGRAM)
                .args([&video.path, &pipe])
                .args(["--pairing=order", "--subsample=29"]),
        );
        fs::write(&pipe, &bytes).unwrap();
        monitor.succeed();
        assert!(
            monitor
                .output()
                .contains("2 scored, 0 skipped, 0 reference and 0 distorted unmatched"),
            "{}",
            monitor.output()
        );
    }
}

#[test]
fn a_signal_ends_it_while_an_input_is_stalled() {
    let video = Video::reference(shots(0..30));
    let pipe = pipe_beside(&video.path);
    let mut monitor = Process::start(Command::new(PROGRAM).args([&video.path, &pipe]));
    let mut writer = File::create(&pipe).unwrap();
    writer.write_all(&video.chunks[..20].concat()).unwrap();
    monitor.signal("TERM");
    assert!(!monitor.wait().success());
}

#[test]
fn a_signal_ends_it_while_its_log_is_a_full_pipe() {
    let video = Video::reference(shots(0..30));
    let pipe = pipe_beside(&video.path);
    let _reader = File::options().read(true).write(true).open(&pipe).unwrap();
    // It fails once the pipe is full.
    let mut fill = Command::new("dd");
    fill.args([
        "if=/dev/zero",
        "oflag=nonblock",
        &format!("of={}", pipe.display()),
    ])
    .output()
    .unwrap();
    let mut monitor = Process::start(
        Command::new(PROGRAM)
            .arg(&video.path)
            .args([&udp(), "--listen", &free_port().to_string(), "--log"])
            .arg(&pipe),
    );
    monitor.wait_for_text("reference: receiving");
    monitor.signal("TERM");
    assert_eq!(monitor.wait().signal(), Some(15), "{}", monitor.output());
}

#[test]
fn the_log_is_never_an_input() {
    let video = Video::reference(shots(0..3));
    let bytes = fs::read(&video.path).unwrap();
    let mut monitor = Process::start(
        Command::new(PROGRAM)
            .args([&video.path, &video.path])
            .arg("--log")
            .arg(&video.path),
    );
    assert_eq!(monitor.wait().code(), Some(1));
    assert!(
        monitor.output().contains("would be written to the input")
            && fs::read(&video.path).unwrap() == bytes
    );
}
