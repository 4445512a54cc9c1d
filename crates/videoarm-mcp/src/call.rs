//! One call from its arguments to its result, on a thread that may block.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde_json::Value;
use videoarm_commands::requests::review::{Action, Request, StopReason};
use videoarm_commands::requests::shared::MemoryArg;
use videoarm_commands::upkeep::eviction;
use videoarm_commands::{Form, Session, review};
use videoarm_core::system::{Code, Context, Error, Result, secrets};
use videoarm_core::text::{one_line, printable, redact_urls, shorten};

use crate::arguments::Arguments;
use crate::guard::{Access, Guard};
use crate::images;
use crate::tasks::Tasks;
use crate::tool::{DEFAULT_BUDGET_SECONDS, TASK_ID, Tool};
use crate::tools;
use crate::wording::{tool_calls, tool_term};

/// An error may quote an argument, which has no bound here as it has on a command line.
const MAX_ERROR_PART_CHARS: usize = 4000;

pub(crate) struct Call<'a> {
    pub(crate) tool: &'static Tool,
    /// This call's own. Dropping it lets go of the cache.
    pub(crate) ctx: Context,
    pub(crate) tasks: &'a Tasks,
    pub(crate) guard: Guard,
}

impl Call<'_> {
    pub(crate) fn run(mut self, arguments: JsonObject) -> Result<Vec<ContentBlock>> {
        self.ctx.confinement = Some(Arc::new(self.guard.confinement()));
        let mut arguments = self.admitted(arguments)?;
        let has_id = arguments.fields.contains_key("memory");
        let known_task = self.known_task(&arguments)?;
        let id = known_task
            .clone()
            .unwrap_or_else(|| self.tasks.unused_name());
        let memory = self.guard.folders.task(&id)?;
        arguments.set_default("memory", memory.to_str());
        arguments.set_default("budget", Some(DEFAULT_BUDGET_SECONDS));
        arguments.set_default("ocr_language", self.ctx.settings.ocr_language.clone());
        let session = self.session(&arguments);
        let max_cache_size = self.ctx.settings.max_cache_size.clone()?;
        let shown = tools::run(&session, arguments.request()?);
        eviction::keep_under(&self.ctx.cache, max_cache_size);
        let shown = shown.map_err(|error| match error.code {
            Code::NoTask if known_task.is_none() => no_latest_task(),
            _ => error,
        })?;

        let task = shown.memory_path.unwrap_or(memory.clone());
        let images = images::blocks(&shown.images);
        // Nobody gets a cancelled call's reply, so nobody has seen its images or can mean its task.
        let is_delivered = images.is_ok() && !self.ctx.budget.canceller().is_cancelled();
        if !is_delivered && !shown.images.is_empty() {
            release_batch(&session, &task, arguments.text("review_id"))?;
        }
        let mut text = shown.text;
        if is_delivered && arguments.action.has("memory") && task.is_file() {
            if !has_id || task != memory {
                text.insert_str(0, &format!("-- {TASK_ID}: {}\n", task.display()));
            }
            self.tasks.note_use(task, arguments.text("positional"));
        }
        Ok([
            vec![ContentBlock::text(printable(text.trim_end()))],
            images?,
        ]
        .concat())
    }

    fn admitted(&self, arguments: JsonObject) -> Result<Arguments<'_>> {
        let mut arguments = Arguments::read(self.tool, arguments)?;
        let action = arguments.action;
        for parameter in &action.parameters {
            // Other texts are echoed, and so would print the secret.
            let is_resumed = parameter.access == Access::Video
                || ["question", "options"].contains(&parameter.field.as_str());
            let values = match arguments.fields.get_mut(&parameter.field) {
                Some(Value::Array(items)) => &mut items[..],
                Some(value) => std::slice::from_mut(value),
                None => continue,
            };
            for value in values {
                let Value::String(word) = value else { continue };
                if is_resumed && action.has_video() {
                    *word = secrets::reveal(&self.ctx, word)?;
                }
                *word = self.guard.admit(parameter.access, word)?;
            }
        }
        Ok(arguments)
    }

    /// `None` where the call is to have a task of its own.
    fn known_task(&self, arguments: &Arguments) -> Result<Option<String>> {
        let (action, given) = (arguments.action, arguments.text("memory"));
        let goes_on =
            action.has("memory") && self.tool.traits.beginning_action != Some(&action.name);
        if given.is_some() || !goes_on {
            return Ok(given);
        }
        let meant = (self.tasks).meant(&self.ctx, arguments.text("positional").as_deref())?;
        Ok(meant.map(|path| path.display().to_string()))
    }

    fn session(&self, arguments: &Arguments) -> Session {
        let (ctx, tool) = (self.ctx.clone(), self.tool);
        Session {
            ctx: ctx.clone(),
            form: Form::Text,
            render: tool_calls(ctx, arguments.fields.get("budget").cloned()),
            vocabulary: Arc::new(move |term| tool_term(term, Some(tool))),
        }
    }
}

/// Closes the pending batch with no credit, so that its images cannot be acknowledged unseen.
fn release_batch(session: &Session, task: &Path, review_id: Option<String>) -> Result<()> {
    let request = Request {
        action: Some(Action::Stop {
            reason: StopReason::Cleanup,
        }),
        memory: MemoryArg {
            memory: Some(PathBuf::from(task)),
        },
        review_id,
    };
    review::run(session, request).map(drop)
}

fn no_latest_task() -> Error {
    Error::new(
        Code::NoTask,
        "no id was given, and no task has been used since the server started",
        "Give the task's memory_path as id, or begin one with video_look.",
    )
}

/// A tool error, which the model reads, and not a protocol error, which only the host does.
pub(crate) fn failure(error: &Error, tool: Option<&Tool>) -> CallToolResult {
    let code = serde_json::to_value(error.code).unwrap_or_default();
    let [message, hint] = [&error.message, &error.hint].map(|part| {
        let text = redact_urls(&part.worded(|term| tool_term(term, tool)));
        shorten(&one_line(&text), MAX_ERROR_PART_CHARS)
    });
    let code = code.as_str().unwrap_or_default();
    let text = format!("error ({code}): {message}\nhint: {hint}");
    CallToolResult::error(vec![ContentBlock::text(printable(&text))])
}
