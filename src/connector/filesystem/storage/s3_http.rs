//! Stands between `object_store` and its HTTP client, for two things that its options do not reach.
//!
//! It retries an endpoint that has never answered as long as one that is throttling, and a single key such as `a//b`
//! fails its whole listing.

use std::io;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};
use parking_lot::Mutex;
use regex::bytes::{Captures, Regex};

use super::remote::NAME_PADDING;

/// How long a store that has answered before may fail.
pub(super) const OUTAGE_PATIENCE: Duration = Duration::from_secs(90);
/// How long one that never has may.
const FIRST_PATIENCE: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub(super) struct Connector;

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(Service { client: ReqwestConnector::default().connect(options)?, health: Mutex::default() }))
    }
}

#[derive(Debug)]
struct Service {
    client: HttpClient,
    health: Mutex<Health>,
}

/// It spans requests, so that a statement's clean-up does not wait out the same outage again for each file.
#[derive(Debug, Default)]
struct Health {
    has_answered: bool,
    failing_since: Option<Instant>,
}

impl Health {
    /// Notes the failure of a request that was sent at `sent`, and tells whether to try again.
    fn is_worth_retrying(&mut self, sent: Instant, now: Instant) -> bool {
        let patience = if self.has_answered { OUTAGE_PATIENCE } else { FIRST_PATIENCE };
        now.duration_since(*self.failing_since.get_or_insert(sent)) < patience
    }
}

#[async_trait]
impl HttpService for Service {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let is_listing = request.uri().query().is_some_and(|query| query.contains("list-type=2"));
        let (sent, is_conditional) = (Instant::now(), request.headers().contains_key("if-none-match"));
        let answer = async {
            let response = self.client.execute(request).await?;
            if !is_listing || !response.status().is_success() {
                return Ok(response);
            }
            let (parts, body) = response.into_parts();
            Ok(HttpResponse::from_parts(parts, pad_keys(&body.bytes().await?).into()))
        };
        let (answer, mut health): (Result<_, HttpError>, _) = (answer.await, self.health.lock());
        // `object_store` retries the kind `Request` and never `Unknown`. All our requests are safe to repeat.
        let response = answer.map_err(|error| {
            let is_retried = health.is_worth_retrying(sent, Instant::now());
            let cause = io::Error::other(crate::error::root_cause(&error).to_string());
            HttpError::new(if is_retried { HttpErrorKind::Request } else { HttpErrorKind::Unknown }, cause)
        })?;
        health.has_answered = true;
        let status = response.status();
        let failure =
            |kind| HttpError::new(HttpErrorKind::Unknown, io::Error::new(kind, format!("the answer is {status}")));
        match status.as_u16() {
            400 if is_conditional => return Err(failure(io::ErrorKind::Unsupported)),
            501 => return Err(failure(io::ErrorKind::Unsupported)),
            408 | 429 | 500.. if !health.is_worth_retrying(sent, Instant::now()) => {
                return Err(failure(io::ErrorKind::Other));
            }
            408 | 429 | 500.. => {}
            _ => health.failing_since = None,
        }
        Ok(response)
    }
}

/// Pads the names that `object_store` refuses in the keys of a listing: the empty one, `.` and `..`.
fn pad_keys(listing: &[u8]) -> Vec<u8> {
    static KEY: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new("<Key>([^<]*)</Key>").ok());
    let pad = |found: &Captures<'_>| {
        let key = String::from_utf8_lossy(&found[1]);
        let names = key.split('/').map(|name| match name {
            "" | "." | ".." => format!("{name}{NAME_PADDING}"),
            _ => name.to_owned(),
        });
        format!("<Key>{}</Key>", names.collect::<Vec<_>>().join("/"))
    };
    KEY.as_ref().map_or(listing.into(), |key| key.replace_all(listing, pad)).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_store_that_has_answered_is_waited_for() {
        let start = Instant::now();
        let is_retried_after = |has_answered, seconds| {
            let (mut health, now) =
                (Health { has_answered, failing_since: None }, start + Duration::from_secs(seconds));
            health.is_worth_retrying(start, start) && health.is_worth_retrying(now, now)
        };
        assert!(!is_retried_after(false, 1));
        assert!(is_retried_after(true, 75));
        assert!(!is_retried_after(true, 100));
    }
}
