//! Serves the metrics.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use oxhttp::model::{Body, HeaderValue, Response, StatusCode, header::CONTENT_TYPE};
use prometheus::{Registry, TextEncoder};

/// Longer than a usual interval between scrapes, for which Prometheus keeps its connection.
const IDLE: Duration = Duration::from_secs(150);
const MOST_CONNECTIONS: usize = 32;

/// It runs until the program ends.
pub fn start(address: SocketAddr, registry: Registry) -> Result<()> {
    oxhttp::Server::new(move |request| {
        let (status, text) = match request.uri().path() {
            "/metrics" => match TextEncoder::new().encode_to_string(&registry.gather()) {
                Ok(text) => (StatusCode::OK, text),
                Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()),
            },
            _ => (StatusCode::NOT_FOUND, "See /metrics\n".to_owned()),
        };
        let mut response = Response::new(Body::from(text));
        *response.status_mut() = status;
        let format = HeaderValue::from_static(prometheus::TEXT_FORMAT);
        response.headers_mut().insert(CONTENT_TYPE, format);
        response
    })
    .bind(address)
    .with_global_timeout(IDLE)
    .with_max_concurrent_connections(MOST_CONNECTIONS)
    .spawn()
    .map(drop)
    .with_context(|| format!("cannot serve metrics on {address}; --listen names another place"))
}
