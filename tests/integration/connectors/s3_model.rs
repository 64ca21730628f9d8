//! An S3 server in memory, for what a real one does too seldom: throttling, lost answers, odd keys and huge objects.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::http::request::Parts;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use tokio::net::TcpListener;

pub const LARGEST_COPY: u64 = 5 << 30;

#[derive(Clone)]
pub struct Object {
    pub bytes: Bytes,
    /// What a listing says, which need not be the length of `bytes`.
    pub size: u64,
    pub modified: Timestamp,
    tag: String,
}

pub enum Fault {
    /// The request is answered with this status.
    Refuse(u16),
    /// It takes effect, and is then answered with this status.
    LoseAnswer(u16),
}

type Faults = Box<dyn FnMut(&Parts, &str) -> Option<Fault> + Send>;

#[derive(Default)]
pub struct State {
    /// By bucket and key.
    pub objects: BTreeMap<String, Object>,
    /// It is given each request and its body.
    pub faults: Option<Faults>,
    pub ignores_conditions: bool,
}

pub struct Server {
    pub endpoint: String,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub async fn start() -> Self {
        let (state, listener) = (Arc::<Mutex<State>>::default(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        let server = Self { endpoint: format!("http://{}", listener.local_addr().unwrap()), state: Arc::clone(&state) };
        let service = service_fn(move |request: Request<Incoming>| {
            let (state, (head, body)) = (Arc::clone(&state), request.into_parts());
            async move {
                let body = body.collect().await.map(|body| body.to_bytes()).unwrap_or_default();
                Ok::<_, Infallible>(state.lock().serve(&head, body))
            }
        });
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true).unwrap();
                let server = Builder::new(TokioExecutor::new());
                tokio::spawn(server.serve_connection(TokioIo::new(socket), service.clone()).into_owned());
            }
        });
        server
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn set_faults(&self, faults: impl FnMut(&Parts, &str) -> Option<Fault> + Send + 'static) {
        self.state().faults = Some(Box::new(faults));
    }
}

fn answer(status: u16, body: impl Into<Bytes>) -> Response<Full<Bytes>> {
    Response::builder().status(status).header("etag", "\"0\"").body(Full::new(body.into())).unwrap()
}

fn decoded(path: &str) -> String {
    percent_encoding::percent_decode_str(path.trim_prefix('/')).decode_utf8().unwrap().into_owned()
}

impl State {
    pub fn put(&mut self, key: &str, bytes: impl Into<Bytes>) -> &mut Object {
        let bytes = bytes.into();
        let tag = format!("\"{}\"", hex::encode(<md5::Md5 as md5::Digest>::digest(&bytes)));
        let object = Object { size: bytes.len() as u64, bytes, modified: Timestamp::now(), tag };
        self.objects.entry(key.to_owned()).insert_entry(object).into_mut()
    }

    fn serve(&mut self, request: &Parts, body: Bytes) -> Response<Full<Bytes>> {
        match self.faults.as_mut().and_then(|faults| faults(request, &String::from_utf8_lossy(&body))) {
            None => self.carry_out(request, body),
            Some(Fault::Refuse(status)) => answer(status, ""),
            Some(Fault::LoseAnswer(status)) => {
                self.carry_out(request, body);
                answer(status, "")
            }
        }
    }

    fn carry_out(&mut self, request: &Parts, body: Bytes) -> Response<Full<Bytes>> {
        let header = |name| request.headers.get(name).map(|value| value.to_str().unwrap());
        let condition = |name| header(name).filter(|_| !self.ignores_conditions);
        let key = decoded(request.uri.path());
        let query = url::form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes());
        let query: BTreeMap<_, _> = query.into_owned().collect();
        match (request.method.as_str(), self.objects.get(&key)) {
            ("GET", _) if query.contains_key("list-type") => self.list(&key, &query),
            ("GET" | "HEAD", None) => answer(404, ""),
            ("GET", Some(object)) if condition("if-match").is_some_and(|tag| tag != object.tag) => answer(412, ""),
            ("GET" | "HEAD", Some(object)) => object.read(header("range")),
            ("PUT", Some(_)) if condition("if-none-match").is_some() => answer(412, ""),
            ("PUT", _) => match header("x-amz-copy-source").map(|source| self.objects.get(&decoded(source)).cloned()) {
                Some(None) => answer(404, ""),
                Some(Some(source)) if source.size > LARGEST_COPY => answer(400, ""),
                source => {
                    self.put(&key, source.flatten().map_or(body, |source| source.bytes));
                    answer(200, "")
                }
            },
            ("POST", _) if query.contains_key("delete") => {
                let body = String::from_utf8_lossy(&body);
                let name = body.split_once("<Key>").unwrap().1.split_once("</Key>").unwrap().0;
                self.objects.remove(&format!("{key}/{name}"));
                answer(200, format!("<DeleteResult><Deleted><Key>{name}</Key></Deleted></DeleteResult>"))
            }
            _ => answer(501, ""),
        }
    }

    /// Pages are short, so that a table can change in the middle of its listing.
    fn list(&self, bucket: &str, query: &BTreeMap<String, String>) -> Response<Full<Bytes>> {
        let [prefix, after] = ["prefix", "continuation-token"].map(|name| query.get(name).map_or("", String::as_str));
        let keys = self
            .objects
            .iter()
            .filter_map(|(key, object)| Some((key.strip_prefix(bucket)?.strip_prefix('/')?, object)));
        let page: Vec<_> = keys.filter(|(key, _)| key.starts_with(prefix) && *key > after).take(9).collect();
        let mut xml = String::new();
        for (key, Object { size, modified, tag, .. }) in page.iter().take(8) {
            xml += &format!("<Contents><Key>{key}</Key><Size>{size}</Size><LastModified>{modified}</LastModified>");
            xml += &format!("<ETag>{tag}</ETag></Contents>");
        }
        if let [.., (last, _), _] = page[..]
            && page.len() == 9
        {
            xml += &format!("<NextContinuationToken>{last}</NextContinuationToken>");
        }
        answer(200, format!("<ListBucketResult>{xml}</ListBucketResult>"))
    }
}

impl Object {
    fn read(&self, range: Option<&str>) -> Response<Full<Bytes>> {
        let modified = self.modified.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string();
        let (mut response, mut bytes) =
            (Response::builder().header("etag", &self.tag).header("last-modified", modified), self.bytes.clone());
        if let Some((first, last)) = range.and_then(|range| range.trim_prefix("bytes=").split_once('-')) {
            let (first, last) = (first.parse::<usize>().unwrap(), last.parse::<usize>().unwrap().min(bytes.len() - 1));
            response = response.status(206).header("content-range", format!("bytes {first}-{last}/{}", bytes.len()));
            bytes = bytes.slice(first..=last);
        }
        response.header("content-length", bytes.len()).body(Full::new(bytes)).unwrap()
    }
}
