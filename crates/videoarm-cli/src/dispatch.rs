//! Carries out any request, and chooses how its reply is printed.

use std::fmt::Display;

use serde::Serialize;
use videoarm_commands::audio::Printed;
use videoarm_commands::requests::Request;
use videoarm_commands::{
    Form, Session, audio, clean, clip, compare, doctor, download, extract_frames, find, info, look,
    memory, motion, notes, recall, report, review, scenes, setup, sound, steps,
};
use videoarm_core::system::{Error, Result};
use videoarm_core::text::one_line;

use crate::flags::completable;
use crate::output::{Output, write_stderr};
use crate::stdin::fill_from_stdin;

pub(crate) fn carry_out(session: &Session, request: Request) -> Result<Output> {
    let is_json = session.form == Form::Json;
    match request {
        Request::Audio(request) => match audio::run(session, request)? {
            Printed::Json(reply) => Output::json(&reply),
            Printed::Text(text) => Ok(Output::text(&text)),
            Printed::SubtitleFile { text, warnings } => {
                for warning in warnings {
                    write_stderr(&format!("warning: {}", one_line(&warning)));
                }
                Ok(Output::text(&text))
            }
        },
        Request::Clean(request) => {
            let is_json = request.json;
            let reply = clean::run(session, request)?;
            Ok(print(is_json, &reply)?.failing_if(!reply.errors.is_empty()))
        }
        Request::Clip(request) => print(is_json, &clip::run(session, request)?),
        Request::Compare(mut request) => {
            fill_from_stdin(request.texts_mut())?;
            print(is_json, &compare::run(session, request)?)
        }
        Request::Doctor(request) => {
            let reply = doctor::run(session);
            Ok(print(request.json, &reply)?.failing_if(!reply.summary.all_required_ok))
        }
        Request::Download(request) => print(is_json, &download::run(session, request)?),
        Request::ExtractFrames(request) => print(is_json, &extract_frames::run(session, request)?),
        Request::Find(request) => {
            let request = find::tell_videos_from_words(&session.ctx, request)?;
            print(is_json, &find::run(session, request)?)
        }
        Request::Info(request) => print(is_json, &info::run(session, request)?),
        Request::Look(mut request) => {
            fill_from_stdin(request.texts_mut())?;
            print(is_json, &look::run(session, request)?)
        }
        Request::Mcp(_) => Err(Error::internal("the server has no reply to print")),
        Request::Memory(mut request) => {
            fill_from_stdin(request.texts_mut())?;
            print(is_json, &memory::run(session, request)?)
        }
        Request::Motion(request) => print(is_json, &motion::run(session, request)?),
        Request::Notes(request) => print(is_json, &notes::run(session, request)?),
        Request::Recall(request) => print(is_json, &recall::run(session, request)?),
        Request::Report(request) => print(is_json, &report::run(session, request)?),
        Request::Review(request) => print(is_json, &review::run(session, request)?),
        Request::Scenes(request) => print(is_json, &scenes::run(session, request)?),
        Request::Setup(request) => {
            let is_json = request.json;
            print(is_json, &setup::run(session, request, completable)?)
        }
        Request::Sound(request) => print(is_json, &sound::run(session, request)?),
        Request::Steps(request) => print(is_json, &steps::run(session, request)?),
    }
}

fn print(is_json: bool, reply: &(impl Display + Serialize)) -> Result<Output> {
    match is_json {
        true => Output::json(reply),
        false => Ok(Output::text(&reply.to_string())),
    }
}
