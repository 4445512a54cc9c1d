//! A video site whose files, speed and manners a test can change while it runs.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tiny_http::{Request, Response};

use crate::support::server::{Server, header};

#[derive(Default)]
pub struct State {
    pub files: HashMap<String, Vec<u8>>,
    /// Names that are answered with an error status.
    pub refusals: HashMap<String, u16>,
    /// A request without this header gets 401.
    pub required_header: Option<(&'static str, &'static str)>,
    pub ignores_ranges: bool,
    /// The wait before each 16 KiB.
    pub pause: Duration,
    /// Each request's target, and the byte from which it was served.
    pub requests: Vec<(String, usize)>,
}

pub struct Site {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl Site {
    pub fn with(files: &[(&str, &[u8])]) -> Self {
        let files = files
            .iter()
            .map(|&(name, bytes)| (name.into(), bytes.into()));
        let state = Arc::new(Mutex::new(State {
            files: files.collect(),
            ..State::default()
        }));
        let shared = Arc::clone(&state);
        let server = Server::start(move |request| answer(request, &shared));
        Self { server, state }
    }

    pub fn of_folder(folder: &Path) -> Self {
        let site = Self::with(&[]);
        for file in fs::read_dir(folder).unwrap().flatten() {
            let name = file.file_name().into_string().unwrap();
            let bytes = fs::read(file.path()).unwrap();
            site.state().files.insert(name, bytes);
        }
        site
    }

    pub fn url(&self, path: &str) -> String {
        self.server.url(path)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Where each request for a file began.
    pub fn offsets(&self, name: &str) -> Vec<usize> {
        let state = self.state();
        let matching = state.requests.iter().filter(|(url, _)| url.contains(name));
        matching.map(|(_, offset)| *offset).collect()
    }
}

/// Only the last part of the target counts, so the site also answers as a proxy.
fn answer(request: Request, state: &Mutex<State>) {
    let value = |name: &'static str| {
        let found = request.headers().iter().find(|h| h.field.equiv(name));
        found.map(|header| header.value.to_string())
    };
    let path = request.url().split('?').next().unwrap();
    let name = path.rsplit('/').next().unwrap().to_owned();
    let mut state = state.lock().unwrap();
    let range = value("Range").filter(|_| !state.ignores_ranges);
    let offset = range.map_or(0, |range| {
        range["bytes=".len()..]
            .split('-')
            .next()
            .unwrap()
            .parse()
            .unwrap()
    });
    state.requests.push((request.url().to_owned(), offset));

    let is_stranger = state
        .required_header
        .is_some_and(|(name, wanted)| value(name).as_deref() != Some(wanted));
    let file = state.files.get(&name).cloned().unwrap_or_default();
    let status = match state.refusals.get(&name) {
        _ if is_stranger => 401,
        Some(&status) => status,
        None if file.is_empty() => 404,
        None if offset >= file.len() => 416,
        None if offset > 0 => 206,
        None => 200,
    };
    let pause = state.pause;
    drop(state);
    if status >= 400 {
        let _client_left = request.respond(Response::empty(status));
        return;
    }
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("mpd") => "application/dash+xml",
        Some("m3u8") => "application/vnd.apple.mpegurl",
        _ => "video/mp4",
    };
    let range = format!("bytes {offset}-{}/{}", file.len() - 1, file.len());
    let headers = vec![
        header("Content-Type", kind),
        header("Content-Range", &range),
    ];
    let body = Slow(Cursor::new(file[offset..].to_vec()), pause);
    let response = Response::new(
        status.into(),
        headers,
        body,
        Some(file.len() - offset),
        None,
    );
    let _client_left = request.respond(response.with_chunked_threshold(usize::MAX));
}

struct Slow(Cursor<Vec<u8>>, Duration);

impl Read for Slow {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        std::thread::sleep(self.1.mul_f64(count as f64 / 16_384.0));
        Ok(count)
    }
}
