//! Named connections. A guest asks for `connection:NAME`, and the host adds the address and credentials.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use percent_encoding::percent_decode_str;
use samovar_model::{NamedConnection, Secret};
use url::Url;

use super::{Endpoint, HttpRequest};
use crate::Report;

const SCHEME: &str = "connection:";

/// The name in `connection:NAME/path?query`, and what follows it.
pub(crate) fn connection_in(text: &str) -> Option<(String, &str)> {
    let text = text.strip_prefix(SCHEME)?;
    let (name, rest) = text.split_at(text.find(['/', '?', '#']).unwrap_or(text.len()));
    Some((percent_decode_str(name).decode_utf8_lossy().into_owned(), rest))
}

/// A named connection, with its secrets looked up.
#[derive(Debug)]
pub struct Service {
    url: Url,
    pub(crate) endpoint: Endpoint,
    /// Marked as sensitive, so that `Debug` hides them.
    headers: HeaderMap,
}

impl Service {
    /// Where a connection leads, if it is well formed. No error repeats its URL.
    pub fn endpoint_of(connection: &NamedConnection) -> Result<Endpoint, String> {
        Self::new(connection, |_| Ok(String::new())).map(|service| service.endpoint)
    }

    pub(crate) fn open(connection: &NamedConnection) -> Result<Self, String> {
        Self::new(connection, |secret| secret.reveal(|name| std::env::var(name).ok()))
    }

    fn new(
        connection: &NamedConnection,
        reveal: impl Fn(&Secret) -> Result<String, String>,
    ) -> Result<Self, String> {
        let NamedConnection { url, user, password, token, headers, .. } = connection;
        let url = Url::parse(url).ok().filter(Url::has_host);
        let url = url.ok_or("its `url` must be one such as `https://example.com/v2` or `tcp://host:6379`")?;
        if !url.username().is_empty()
            || url.password().is_some()
            || url.query_pairs().any(|(key, _)| key.eq_ignore_ascii_case("password"))
        {
            return Err("its `url` is not kept secret; move the credentials to `user` and `password`".into());
        }
        let reveal =
            |place: &str, secret: &Secret| reveal(secret).map_err(|why| format!("its `{place}`: {why}"));
        let authorization = match (user.is_some() || password.is_some(), token) {
            (true, Some(_)) => return Err("give it either a `token`, or a `user` and `password`".into()),
            (true, None) => {
                let password = password.as_ref().map(|secret| reveal("password", secret)).transpose()?;
                let pair = format!("{}:{}", user.as_deref().unwrap_or(""), password.unwrap_or_default());
                Some(format!("Basic {}", BASE64_STANDARD.encode(pair)))
            }
            (false, Some(token)) => Some(format!("Bearer {}", reveal("token", token)?)),
            (false, None) => None,
        };
        let authorization = authorization.map(|value| (header::AUTHORIZATION.as_str(), Ok(value)));
        let others = headers.iter().map(|(name, secret)| (name.as_str(), reveal(name, secret)));
        let mut headers = HeaderMap::new();
        for (name, value) in authorization.into_iter().chain(others) {
            let key = HeaderName::try_from(name).map_err(|_| format!("`{name}` is not a header's name"))?;
            let mut value = HeaderValue::try_from(value?.trim()).map_err(|_| {
                format!(
                    "its header `{name}` holds a line break, or another character that is not printable ASCII"
                )
            })?;
            value.set_sensitive(true);
            headers.try_insert(key, value).map_err(|error| error.to_string())?;
        }
        Ok(Self { endpoint: url.as_str().parse()?, url, headers })
    }

    pub(crate) fn is_secure(&self) -> bool {
        matches!(self.url.scheme(), "https" | "tls")
    }

    /// Points a request at `rest`, a path and query below the connection's URL, and adds the credentials.
    pub(crate) fn direct(&self, request: &mut HttpRequest, rest: &str) -> Result<(), Report> {
        let refuse = |what| Err(Report::fatal("bad-request", format!("a request by a connection {what}")));
        let rest = rest.split('#').next().unwrap_or_default();
        let (path, query) = rest.split_once('?').map_or((rest, None), |(path, query)| (path, Some(query)));
        if percent_decode_str(path).decode_utf8_lossy().split(['/', '\\', ';']).any(|part| part == "..") {
            return refuse("cannot climb out of its URL with `..`");
        }
        if request.method.as_str().eq_ignore_ascii_case("TRACE") {
            return refuse("cannot use TRACE, which would echo its credentials");
        }
        request.url = self.url.clone();
        if !path.is_empty() {
            request.url.set_path(&format!("{}{path}", self.url.path().trim_end_matches('/')));
        }
        let queries: Vec<_> = self.url.query().into_iter().chain(query).collect();
        request.url.set_query((!queries.is_empty()).then(|| queries.join("&")).as_deref());
        // Another `Host` could hand the credentials to another site at the same address.
        request.headers.remove(header::HOST);
        for (name, value) in &self.headers {
            if request.headers.try_insert(name, value.clone()).is_err() {
                return refuse("has too many headers");
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn directed(base: &str, method: &str, asked: &str) -> Result<String, String> {
        let connection = serde_json::from_value(serde_json::json!({"url": base, "token": "t"})).unwrap();
        let (method, url) = (method.parse().unwrap(), asked.parse::<Url>().unwrap());
        let (_, rest) = connection_in(url.as_str()).unwrap();
        let mut request =
            HttpRequest { method, url: url.clone(), headers: HeaderMap::new(), body: "".into() };
        Service::open(&connection)?.direct(&mut request, rest).map_err(|report| report.message)?;
        Ok(request.url.into())
    }

    #[test]
    fn a_path_and_query_go_below_the_connections_url() {
        for (base, asked, url) in [
            ("http://a.test/v2", "connection:c", "http://a.test/v2"),
            ("http://a.test/v2/", "connection:c/x?n=1#top", "http://a.test/v2/x?n=1"),
            ("http://a.test/v2?lang=en", "connection:c?n=1", "http://a.test/v2?lang=en&n=1"),
            ("http://a.test", "connection:c//b.test/", "http://a.test//b.test/"),
        ] {
            assert_eq!(directed(base, "GET", asked).unwrap(), url);
        }
    }

    #[test]
    fn a_request_cannot_leave_the_url_or_echo_the_credentials() {
        for path in ["/../x", "/%2e%2E/x", "/a/..%2f..", "/..\\x", "/.\t./x"] {
            let refusal = directed("http://a.test/v2", "GET", &format!("connection:c{path}")).unwrap_err();
            assert!(refusal.contains("climb"), "{path}");
        }
        assert!(directed("http://a.test", "TRACE", "connection:c").unwrap_err().contains("TRACE"));
    }
}
