//! Runs `vmaf-monitor` on feeds that a server on loopback sends.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;

use anyhow::{Result, ensure};

use crate::{Options, content::Running};

/// Sends the file to every client, as fast as it takes it. Returns its URI.
pub fn serve(path: PathBuf) -> Result<String> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let uri = format!("http://{}/feed.ts", listener.local_addr()?);
    let send = |mut client: TcpStream, path: &Path| {
        let _ = client.read(&mut [0; 4096])?;
        client.write_all(b"HTTP/1.0 200 OK\r\nAccept-Ranges: none\r\n\r\n")?;
        io::copy(&mut File::open(path)?, &mut client)
    };
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let path = path.clone();
            thread::spawn(move || send(client, &path));
        }
    });
    Ok(uri)
}

pub struct Monitor {
    pub running: Running,
    port: u16,
}

impl Monitor {
    /// Each channel has the first URI as its source, and the others as its renditions.
    pub fn start(options: &Options, channels: usize, uris: &[String], flags: &str) -> Result<Self> {
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?
            .local_addr()?
            .port();
        let channel = |number| {
            format!(
                "[channel.{number}]\nreference = {:?}\nrenditions = {:?}\n",
                uris[0],
                &uris[1..]
            )
        };
        let config = options.folder.join("monitor.toml");
        fs::write(&config, String::from_iter((0..channels).map(channel)))?;
        let mut command = Command::new(options.stage.join("bin/vmaf-monitor"));
        command
            .args(["--listen", &port.to_string(), "--config"])
            .arg(config)
            .args(flags.split_whitespace());
        let running = Running(
            command
                .env("no_proxy", "127.0.0.1")
                .stdout(Stdio::null())
                .spawn()?,
        );
        Ok(Self { running, port })
    }

    pub fn scrape(&mut self) -> Result<Scrape> {
        ensure!(
            self.running.0.try_wait()?.is_none(),
            "vmaf-monitor has ended"
        );
        // It may not listen yet.
        let Ok(mut server) = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)) else {
            return Ok(Scrape(String::new()));
        };
        server.write_all(b"GET /metrics HTTP/1.0\r\n\r\n")?;
        Ok(Scrape(io::read_to_string(server)?))
    }
}

pub struct Scrape(String);

impl Scrape {
    /// Those of the series whose lines have this text.
    pub fn values(&self, text: &str) -> Vec<f64> {
        let lines = self
            .0
            .lines()
            .filter(|line| !line.starts_with('#') && line.contains(text));
        lines
            .filter_map(|line| line.rsplit(' ').next()?.parse().ok())
            .collect()
    }

    pub fn sum(&self, text: &str) -> f64 {
        self.values(text).iter().sum::<f64>() + 0.0
    }
}
