//! Tells the client that a long call is alive, and what it is doing.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::time::{Instant, sleep};
use videoarm_core::system::{Progress, lock};

/// A call that is over by then reports nothing.
const FIRST_REPORT: Duration = Duration::from_millis(250);
const REPORT_INTERVAL: Duration = Duration::from_secs(1);

/// Holds a call's latest step, so that the work never waits for the client.
pub(crate) struct LatestStep {
    message: Mutex<String>,
    /// The server's own, which shows programs on stderr under `--verbose`.
    log: Arc<dyn Progress>,
}

impl LatestStep {
    pub(crate) fn new(log: Arc<dyn Progress>) -> Self {
        let message = Mutex::new("working".to_owned());
        Self { message, log }
    }

    /// Reports for as long as it is polled, if the client asked for that.
    pub(crate) async fn report(&self, request: &RequestContext<RoleServer>) -> Infallible {
        let started = Instant::now();
        sleep(FIRST_REPORT).await;
        while let Some(token) = request.meta.get_progress_token() {
            // The number has to grow, and each step's fraction starts again from 0.
            let seconds = started.elapsed().as_millis() as f64 / 1000.0;
            let mut report = ProgressNotificationParam::new(token, seconds);
            report.message = Some(lock(&self.message).clone());
            if request.peer.notify_progress(report).await.is_err() {
                break;
            }
            sleep(REPORT_INTERVAL).await;
        }
        std::future::pending().await
    }
}

impl Progress for LatestStep {
    fn update(&self, step: &str, fraction: Option<f64>) {
        *lock(&self.message) = match fraction {
            Some(done) => format!("{step}: {:.0}%", done.clamp(0.0, 1.0) * 100.0),
            None => step.to_owned(),
        };
    }

    fn running(&self, command_line: &str) {
        self.log.running(command_line);
    }
}
