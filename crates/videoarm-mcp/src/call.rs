//! One call from its arguments to its result, on a thread that may block.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use videoarm_commands::upkeep::sweep;
use videoarm_commands::{Form, Session};
use videoarm_core::system::{Code, Context, Error, Result};
use videoarm_core::text::{printable, redact_urls, shorten};

use crate::arguments::Arguments;
use crate::guard::{Folders, Guard, real_folder};
use crate::shown::Shown;
use crate::signature::{BUDGET, TASK_ID};
use crate::tasks::Tasks;
use crate::tool::Tool;
use crate::wording::{in_tool_terms, reply_in_tool_terms, tool_calls};

/// An error may quote an argument, which has no bound here as it has on a command line.
const MAX_ERROR_PART_CHARS: usize = 4000;

pub(crate) struct Call<'a> {
    pub tool: &'a Tool,
    /// This call's own. Dropping it lets go of the cache.
    pub ctx: Context,
    pub tasks: &'a Tasks,
    /// As in [`Folders`].
    pub roots: Option<Vec<PathBuf>>,
    pub allows_private_urls: bool,
}

impl Call<'_> {
    pub(crate) fn run(self, arguments: JsonObject) -> CallToolResult {
        match self.content(arguments) {
            Ok(content) => CallToolResult::success(content),
            Err(error) => failure(&error, self.tool),
        }
    }

    fn content(&self, arguments: JsonObject) -> Result<Vec<ContentBlock>> {
        let mut arguments = Arguments::read(self.tool, arguments)?;
        let guard = self.guard()?;
        for (parameter, word) in &mut arguments.values {
            *word = guard.admit(&parameter.kind, word)?;
        }
        let known_id = self.task_id(&arguments);
        let id = known_id.clone().unwrap_or_else(|| self.tasks.unused_name());
        let memory = guard.folders.task(&id)?;
        let mut shown = (self.command(&arguments, &memory, guard.folders)).map_err(|error| {
            match error.code {
                Code::NoTask if known_id.is_none() => no_latest_task(),
                _ => error,
            }
        })?;

        let mut text = reply_in_tool_terms(&shown.text, self.tool);
        let task = shown.memory_path.take().unwrap_or(memory.clone());
        if arguments.action.has_task && task.is_file() {
            if arguments.task_id.is_none() || task != memory {
                text.insert_str(0, &format!("-- {TASK_ID}: {}\n", task.display()));
            }
            // Nobody gets a cancelled call's reply, so nobody can mean its task.
            if !self.ctx.budget.canceller().is_cancelled() {
                self.tasks.set_latest(task);
            }
        }
        let mut content = vec![ContentBlock::text(printable(text.trim_end()))];
        for image in &shown.images {
            content.extend(image.blocks()?);
        }
        Ok(content)
    }

    fn guard(&self) -> Result<Guard> {
        let home = self.ctx.settings.home_folder.as_deref();
        Ok(Guard {
            folders: Folders {
                roots: self.roots.clone(),
                tasks: self.tasks.folder()?,
                home: home.and_then(|home| real_folder(home).ok()),
            },
            allows_private_urls: self.allows_private_urls,
        })
    }

    /// `None` where the call is to have a task of its own.
    fn task_id(&self, arguments: &Arguments) -> Option<String> {
        let action = arguments.action;
        let goes_on = action.has_task && self.tool.traits.beginning_action != Some(&action.name);
        let latest = self.tasks.latest().filter(|_| goes_on);
        (arguments.task_id.clone()).or(latest.map(|path| path.display().to_string()))
    }

    fn command(&self, arguments: &Arguments, memory: &Path, folders: Folders) -> Result<Shown> {
        let matches = arguments.parse(memory)?;
        let budget = arguments.values.iter().find(|(p, _)| p.name == BUDGET);
        let session = Session {
            ctx: self.ctx.clone(),
            form: Form::Text,
            render: tool_calls(budget.map(|(_, seconds)| seconds.clone())),
            gate: Some(Arc::new(move |path| folders.check_readable(path))),
        };
        let max_cache_size = self.ctx.settings.max_cache_size.clone()?;
        let shown = (self.tool.run)(&session, &matches);
        sweep::keep_under(&self.ctx.cache, max_cache_size);
        shown
    }
}

fn no_latest_task() -> Error {
    Error::new(
        Code::NoTask,
        "no id was given, and no task has been used since the server started",
        "Give the task's memory_path as id, or begin one with video_look.",
    )
}

/// A tool error, which the model reads, and not a protocol error, which only the host does.
pub(crate) fn failure(error: &Error, tool: &Tool) -> CallToolResult {
    let code = serde_json::to_value(error.code).unwrap_or_default();
    // Other messages quote files, videos and programs, whose words stay as they are.
    let message = match error.code {
        Code::Usage => in_tool_terms(&redact_urls(&error.message), tool),
        _ => error.message.clone(),
    };
    let text = format!(
        "error ({}): {}\nhint: {}",
        code.as_str().unwrap_or_default(),
        shorten(&message, MAX_ERROR_PART_CHARS),
        shorten(&in_tool_terms(&error.hint, tool), MAX_ERROR_PART_CHARS)
    );
    CallToolResult::error(vec![ContentBlock::text(printable(&text))])
}
