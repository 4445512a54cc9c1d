//! `videoarm-clip`: a piece of the video as a file to hand on.

use serde::Serialize;
use videoarm_core::clip::Clip;
use videoarm_core::system::Result;

use crate::completion::{Completion, Outcome};
use crate::requests::clip::Request;
use crate::session::Session;

/// The file that was written.
#[derive(Debug, Serialize)]
pub struct Reply {
    #[serde(flatten)]
    pub(crate) clip: Clip,
    #[serde(flatten)]
    pub(crate) completion: Completion,
}

/// Pauses if the budget ends while the video is being fetched or indexed.
pub fn run(session: &Session, request: Request) -> Result<Outcome<Reply>> {
    let session = &session.with_budget(request.video.budget.seconds);
    let clip = session.open(&request.video)?.clip(&request.options());
    let reply = clip.map(|clip| Reply {
        clip,
        completion: Completion::whole(session),
    });
    Outcome::of(session, reply, request)
}
