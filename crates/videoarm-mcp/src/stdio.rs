//! Runs the server on stdin and stdout, and ends it when stdin closes.
//!
//! Hosts wait about two seconds for that before they kill a server, and rmcp alone would wait five
//! for running calls. So those get a moment to finish, are then cancelled, and get another to save
//! their work.

use std::time::Duration;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::sync::watch;
use tokio::time::sleep;
use videoarm_commands::requests::mcp::Request;
use videoarm_core::system::{Code, Context, Error, Result};

use crate::allocator::keep_arenas_small;
use crate::incoming::mended;
use crate::server::Server;

const TIME_TO_FINISH: Duration = Duration::from_millis(500);
const TIME_TO_SAVE: Duration = Duration::from_millis(1000);

/// Serves until stdin closes. Threads may still be at work then, so the caller has to end their
/// children and the process.
pub fn serve(ctx: &Context, request: &Request) -> Result<()> {
    keep_arenas_small();
    let (close, is_closing) = watch::channel(false);
    let server = Server::new(ctx, request, is_closing)?;
    let (to_server, input) = tokio::io::duplex(1 << 16);
    let closing = async {
        pass_on_stdin(to_server).await;
        sleep(TIME_TO_FINISH).await;
        close.send_replace(true);
        sleep(TIME_TO_SAVE).await;
    };
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    // Commands are written for a main thread, which has this much on Linux and macOS.
    let runtime = runtime.enable_time().thread_stack_size(8 << 20).build();
    let runtime = runtime.map_err(Error::internal)?;
    let served = runtime.block_on(async {
        tokio::select! {
            served = converse(server, input) => served,
            () = closing => Ok(()),
        }
    });
    runtime.shutdown_background();
    served
}

async fn converse(server: Server, input: DuplexStream) -> Result<()> {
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

/// Ends with stdin.
async fn pass_on_stdin(mut to: DuplexStream) {
    let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
    while let Ok(Some(line)) = lines.next_segment().await
        && to
            .write_all((mended(&line) + "\n").as_bytes())
            .await
            .is_ok()
    {}
}
