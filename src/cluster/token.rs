//! The secret that the clients and services of a cluster share.
//!
//! It travels in `User-Agent`, the one header that Ballista lets us set on the calls between its own services.

use std::fmt;

use sha2::{Digest, Sha256};
use tonic::transport::Endpoint;

use crate::error::{Result, invalid};

pub(super) const VARIABLE: &str = "DATAFUSION_FLINK_CLUSTER_TOKEN";
const LEAST_LENGTH: usize = 16;

/// It holds a digest, so that any text makes a valid header.
#[derive(Clone)]
pub(super) struct Token(String);

/// It shows no secret.
impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token")
    }
}

impl Token {
    pub(super) fn from_environment() -> Result<Option<Self>> {
        let Some(text) = std::env::var_os(VARIABLE).filter(|text| !text.is_empty()) else { return Ok(None) };
        if text.len() < LEAST_LENGTH {
            return Err(invalid!("{VARIABLE} must have at least {LEAST_LENGTH} characters."));
        }
        Ok(Some(Self(format!("token/{}", hex::encode(Sha256::digest(text.as_encoded_bytes().trim_ascii()))))))
    }

    /// Has every call through an endpoint carry the token, if there is one.
    pub(super) fn attach(token: Option<&Self>, endpoint: Endpoint) -> Result<Endpoint, tonic::transport::Error> {
        match token {
            Some(token) => endpoint.user_agent(token.0.as_str()),
            None => Ok(endpoint),
        }
    }

    /// [`Token::attach`], as Ballista takes it.
    pub(super) fn attacher(token: Option<Self>) -> ballista_core::extension::EndpointOverrideFn {
        std::sync::Arc::new(move |endpoint| Ok(Self::attach(token.as_ref(), endpoint)?))
    }

    /// Refuses the calls that lack the token, if there is one.
    #[cfg(feature = "cli")]
    pub(super) fn guard(token: Option<Self>) -> impl tonic::service::Interceptor + Clone {
        move |request: tonic::Request<()>| {
            let agent = request.metadata().get("user-agent").and_then(|agent| agent.to_str().ok());
            let given = agent.and_then(|agent| agent.split(' ').next()).unwrap_or_default();
            // The time that a comparison of digests takes tells nothing of the token.
            match token.as_ref().is_none_or(|token| Sha256::digest(given) == Sha256::digest(&token.0)) {
                true => Ok(request),
                false => Err(tonic::Status::unauthenticated(format!("{VARIABLE} must hold the cluster's token."))),
            }
        }
    }
}
