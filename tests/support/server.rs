//! An HTTP server on loopback that lives as long as one test.

use std::path::PathBuf;
use std::sync::Arc;

use tiny_http::{Header, Request, Response};

pub struct Server(Arc<tiny_http::Server>);

impl Server {
    /// Calls `handler` for each request, each on its own thread.
    pub fn start(handler: impl Fn(Request) + Send + Sync + 'static) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let (listener, handler) = (Arc::clone(&server), Arc::new(handler));
        std::thread::spawn(move || {
            for request in listener.incoming_requests() {
                let handler = Arc::clone(&handler);
                std::thread::spawn(move || handler(request));
            }
        });
        Self(server)
    }

    /// Serves the files of a folder.
    pub fn of_folder(folder: PathBuf) -> Self {
        Self::start(move |request| {
            let name = request.url()[1..].split('?').next().unwrap();
            let kind = match name.rsplit('.').next() {
                Some("html") => "text/html",
                Some("mp4") => "video/mp4",
                Some("vtt") => "text/vtt",
                _ => "application/octet-stream",
            };
            let response = match std::fs::read(folder.join(name)) {
                Ok(bytes) => Response::from_data(bytes).with_header(header("Content-Type", kind)),
                Err(_) => Response::from_data([]).with_status_code(404),
            };
            let _client_left = request.respond(response.with_chunked_threshold(usize::MAX));
        })
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}/{path}", self.0.server_addr())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.unblock();
    }
}

pub fn header(name: &str, value: &str) -> Header {
    Header::from_bytes(name, value).unwrap()
}
