//! Runs the server on stdin and stdout, and ends it when stdin closes.
//!
//! Hosts wait about two seconds for that before they kill a server, and rmcp alone would wait five
//! for running calls. So those get a moment to finish, are then cancelled, and get another to save
//! their work.

use std::io;
use std::pin::Pin;
use std::task::{self, Poll, ready};
use std::time::Duration;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::io::{AsyncRead, ReadBuf, Stdin};
use tokio::sync::{oneshot, watch};
use tokio::time::sleep;
use videoarm_commands::requests::mcp::Request;
use videoarm_core::system::{Code, Context, Error, Result};

use crate::allocator::keep_arenas_small;
use crate::server::Server;

const TIME_TO_FINISH: Duration = Duration::from_millis(500);
const TIME_TO_SAVE: Duration = Duration::from_millis(1000);

/// Serves until stdin closes. Threads may still be at work then, so the caller has to end their
/// children and the process.
pub fn serve(ctx: &Context, request: &Request) -> Result<()> {
    keep_arenas_small();
    let (close, is_closing) = watch::channel(false);
    let server = Server::new(ctx, request, is_closing)?;
    let (on_end, ended) = oneshot::channel();
    let closing = async {
        let _dropped = ended.await;
        sleep(TIME_TO_FINISH).await;
        close.send_replace(true);
        sleep(TIME_TO_SAVE).await;
    };
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    // Commands are written for a main thread, which has this much on Linux and macOS.
    let runtime = runtime.enable_time().thread_stack_size(8 << 20).build();
    let runtime = runtime.map_err(Error::internal)?;
    let served = runtime.block_on(async {
        let input = Input {
            stdin: tokio::io::stdin(),
            on_end: Some(on_end),
        };
        tokio::select! {
            served = converse(server, input) => served,
            () = closing => Ok(()),
        }
    });
    runtime.shutdown_background();
    served
}

async fn converse(server: Server, input: Input) -> Result<()> {
    match server.serve((input, tokio::io::stdout())).await {
        Ok(running) => running.waiting().await.map(drop).map_err(Error::internal),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(cause) => Err(Error::new(
            Code::Io,
            format!("the client did not begin a session: {cause}"),
            "An MCP host runs this command; `videoarm-setup mcp` shows how.",
        )),
    }
}

/// Stdin, which also says when it has ended.
struct Input {
    stdin: Stdin,
    /// Dropped at the end.
    on_end: Option<oneshot::Sender<()>>,
}

impl AsyncRead for Input {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut task::Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let room = buffer.remaining();
        let read = ready!(Pin::new(&mut self.stdin).poll_read(cx, buffer));
        if room > 0 && buffer.remaining() == room {
            drop(self.on_end.take());
        }
        Poll::Ready(read)
    }
}
