//! The way to an S3 bucket. It is only ever what the user has written: nothing is probed for.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::{BackoffConfig, ClientOptions, ObjectStore, RetryConfig};
use url::Url;

use super::is_s3;
use super::s3_http::{Connector, OUTAGE_PATIENCE};
use crate::config::Settings;
use crate::error::{Result, invalid};
use crate::format::Options;

/// The names of each option after its prefix: Flink's own, then those of the Hadoop and Presto file systems under it.
const ACCESS_KEY: &[&str] = &["access-key", "access.key"];
const SECRET_KEY: &[&str] = &["secret-key", "secret.key"];
const SESSION_TOKEN: &[&str] = &["session-token", "session.token"];
const ENDPOINT: &[&str] = &["endpoint"];
const REGION: &[&str] = &["region", "endpoint.region"];
const PATH_STYLE: &[&str] = &["path.style.access", "path-style-access"];
const PREFIXES: [&str; 6] = ["s3.", "s3a.", "fs.s3a.", "presto.s3.", "flink.hadoop.fs.s3a.", "hadoop.fs.s3a."];

fn spellings(names: &[&str]) -> impl Iterator<Item = String> {
    PREFIXES.iter().flat_map(move |prefix| names.iter().map(move |name| format!("{prefix}{name}")))
}

/// Whether a setting may say how to reach S3.
#[cfg(feature = "ballista")]
pub(in crate::connector::filesystem) fn is_s3_setting(key: &str) -> bool {
    PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}

#[derive(Clone)]
pub(super) struct Access {
    builder: AmazonS3Builder,
    /// Whether the table's own options describe it, which puts it before a store that the host registered.
    pub is_tables_own: bool,
}

/// It shows no keys.
impl fmt::Debug for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Access")
    }
}

impl Access {
    /// `None` unless the URL is an S3 bucket's.
    pub(super) fn new(url: &Url, options: &Options, settings: &Settings) -> Result<Option<Self>> {
        if !is_s3(url) {
            return Ok(None);
        }
        // Each spelling is asked for, so that none counts as unknown.
        let own = |names| spellings(names).filter_map(|key| options.get(&key)).collect::<Vec<_>>().first().copied();
        let is_tables_own =
            [ACCESS_KEY, SECRET_KEY, SESSION_TOKEN, ENDPOINT, REGION, PATH_STYLE].map(own).iter().any(Option::is_some);
        let given =
            |names| own(names).or_else(|| spellings(names).find_map(|key| settings.get(&key))).map(str::to_owned);
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());

        // The environment's keys go only to the environment's endpoint, never to one that a script names.
        let credentials = match (given(ACCESS_KEY), given(SECRET_KEY), given(ENDPOINT)) {
            (None, None, None) => ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"].map(variable),
            (access, secret, _) => [access, secret, given(SESSION_TOKEN)],
        };
        let endpoint =
            given(ENDPOINT).or_else(|| ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"].into_iter().find_map(variable));
        let region = given(REGION).or_else(|| ["AWS_REGION", "AWS_DEFAULT_REGION"].into_iter().find_map(variable));
        let backoff = BackoffConfig { max_backoff: Duration::from_secs(5), ..BackoffConfig::default() };
        let retry = RetryConfig { backoff, max_retries: 1000, retry_timeout: OUTAGE_PATIENCE };
        let client = ClientOptions::new().with_timeout(Duration::from_secs(120));
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name(url.host_str().unwrap_or_default())
            .with_region(region.as_deref().unwrap_or("us-east-1"))
            .with_client_options(client)
            .with_http_connector(Connector)
            .with_retry(retry);
        if let Some(endpoint) = endpoint {
            let endpoint = if endpoint.contains("://") { endpoint } else { format!("https://{endpoint}") };
            let url =
                Url::parse(&endpoint).map_err(|error| invalid!("The S3 endpoint '{endpoint}' is no URL: {error}."))?;
            builder = builder.with_allow_http(url.scheme() == "http").with_endpoint(url);
        }
        let is_token = |text: &str| text.bytes().all(|byte| byte.is_ascii_graphic());
        if !credentials.iter().flatten().all(|text| is_token(text)) {
            return Err(invalid!("S3 keys are ASCII with no spaces."));
        }
        // The region becomes part of a host name, so a dot or a slash could lead the keys to any host.
        if region
            .is_some_and(|region| !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)))
        {
            return Err(invalid!("An S3 region has only ASCII letters, digits, - and _."));
        }
        builder = match credentials {
            [Some(access), Some(secret), token] => token
                .into_iter()
                .fold(builder.with_access_key_id(access).with_secret_access_key(secret), |b, t| b.with_token(t)),
            // With no keys at all, the client would ask the machine's metadata service for some.
            [None, None, _] => builder.with_skip_signature(true).with_access_key_id("").with_secret_access_key(""),
            _ => return Err(invalid!("S3 needs both 's3.access-key' and 's3.secret-key', or neither.")),
        };
        Ok(Some(Self { builder, is_tables_own }))
    }

    pub(super) fn endpoint(&self) -> Option<String> {
        // A user name or password in it must not reach a journal.
        Some(
            Url::parse(&self.builder.get_config_value(&AmazonS3ConfigKey::Endpoint)?)
                .ok()?
                .origin()
                .ascii_serialization(),
        )
    }

    /// The same keys and endpoint for another bucket.
    pub(super) fn for_bucket(self, url: &Url) -> Option<Self> {
        is_s3(url).then(|| Self { builder: self.builder.with_bucket_name(url.host_str().unwrap_or_default()), ..self })
    }

    pub(super) fn connect(&self) -> Result<Arc<dyn ObjectStore>> {
        Ok(Arc::new(self.builder.clone().build().map_err(|error| invalid!("Cannot use S3: {error}"))?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_cannot_name_a_host() {
        let is_taken = |region: &str| {
            let options = Options::new([("s3.region".to_owned(), region.to_owned())].into_iter().collect());
            let outcome = Access::new(&Url::parse("s3://bucket").unwrap(), &options, &Settings::default());
            !outcome.is_err_and(|error| error.to_string().contains("region"))
        };
        assert!(is_taken("eu-west-1"));
        assert!(!is_taken("host.invalid/"));
    }
}
