//! Lets a printed command stand for one with a password or a token in it.
//!
//! The secret is saved in the cache, and the command gets the redacted text and a random handle.
//! The saved copy is encrypted with a key derived from the handle, so neither the cache nor a
//! transcript gives the secret away by itself.

use std::fs;
use std::sync::OnceLock;
use std::time::Duration;

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};
use ring::digest::{SHA256, digest};

use super::cache::{Area, Entry, IN_USE_FILE, modified};
use super::context::Context;
use super::error::{Code, Error, Result};
use super::files::{entries_of, short_hash};
use crate::text::redact_urls;

/// Comes between the redacted text and the handle.
const MARK: &str = "#saved-";
const HANDLE_CHARS: usize = 20;
const ENTRY: &str = "saved-secrets";
const LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

/// `text` if no URL in it has credentials, and otherwise a stand-in for [`reveal`].
pub fn conceal_urls(ctx: &Context, text: &str) -> String {
    conceal(ctx, text, &redact_urls(text))
}

/// A stand-in for `secret` that reads as `redacted`.
pub(crate) fn conceal(ctx: &Context, secret: &str, redacted: &str) -> String {
    static SALT: OnceLock<Result<String>> = OnceLock::new();
    if secret == redacted {
        return secret.to_owned();
    }
    let saved = SALT.get_or_init(random_token).clone().and_then(|salt| {
        let record = serde_json::to_string(&(redacted, secret)).map_err(Error::internal)?;
        let handle = short_hash(&format!("{salt}{record}"));
        save(ctx, &handle, record.into_bytes()).map(|()| handle)
    });
    // Running the command then says to give the secret again.
    let handle = saved.unwrap_or_else(|_| "0".repeat(HANDLE_CHARS));
    format!("{redacted}{MARK}{handle}")
}

/// The text that a stand-in was made for, also after `--flag=`. Any other text stays as it is.
pub fn reveal(ctx: &Context, word: &str) -> Result<String> {
    let is_stand_in = |(before, handle): &(&str, &str)| {
        before.contains("***")
            && handle.len() == HANDLE_CHARS
            && handle.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let Some((before, handle)) = word.rsplit_once(MARK).filter(is_stand_in) else {
        return Ok(word.to_owned());
    };
    let (redacted, secret) = load(ctx, handle).ok_or_else(|| {
        Error::new(
            Code::NotFound,
            format!("the hidden part of {before} is no longer in the cache"),
            "Run this again with the full URL or argument in its place. Finished work is reused.",
        )
    })?;
    let is_flag = |start: &str| start.starts_with("--") && start.ends_with('=');
    Ok(match before.strip_suffix(&redacted) {
        Some(start) if start.is_empty() || is_flag(start) => format!("{start}{secret}"),
        _ => word.to_owned(),
    })
}

/// Text that nobody can guess.
pub(crate) fn random_token() -> Result<String> {
    let bytes = ring::rand::generate::<[u8; 16]>(&ring::rand::SystemRandom::new());
    let bytes = bytes.map_err(|_| Error::internal("the system gave no random numbers"))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes.expose())))
}

/// A handle belongs to one record, so its key encrypts nothing else and the nonce can be fixed.
fn cipher(handle: &str) -> Option<(LessSafeKey, Nonce)> {
    let key = digest(&SHA256, format!("key {handle}").as_bytes());
    let key = UnboundKey::new(&CHACHA20_POLY1305, key.as_ref()).ok()?;
    Some((LessSafeKey::new(key), Nonce::assume_unique_for_key([0; 12])))
}

fn save(ctx: &Context, handle: &str, mut record: Vec<u8>) -> Result<()> {
    let entry = ctx.cache.entry(Area::Media, ENTRY)?;
    (ctx.memo).once("expired secrets are removed", || {
        remove_expired(&entry);
        Ok(())
    })?;
    let sealed = cipher(handle).and_then(|(key, nonce)| {
        (key.seal_in_place_append_tag(nonce, Aad::empty(), &mut record)).ok()
    });
    sealed.ok_or_else(|| Error::internal("a secret could not be encrypted"))?;
    entry.write(&short_hash(handle), &record)
}

fn load(ctx: &Context, handle: &str) -> Option<(String, String)> {
    let entry = ctx.cache.existing_entry(Area::Media, ENTRY)?;
    let mut sealed = entry.read(&short_hash(handle))?;
    let (key, nonce) = cipher(handle)?;
    serde_json::from_slice(key.open_in_place(nonce, Aad::empty(), &mut sealed).ok()?).ok()
}

fn remove_expired(entry: &Entry) {
    for file in entries_of(entry.folder()) {
        let age = modified(&file.path()).and_then(|time| time.elapsed().ok());
        if file.file_name() != IN_USE_FILE && age.is_some_and(|age| age > LIFETIME) {
            let _tried_again_next_time = fs::remove_file(file.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;

    use super::*;
    use crate::system::{Settings, Silent};

    #[test]
    fn a_stand_in_hides_the_secret_and_gives_it_back_only_as_a_whole_value() {
        let folder = tempfile::tempdir().unwrap();
        let settings = Settings {
            cache_folder: folder.path().to_owned(),
            ..Settings::from_environment()
        };
        let ctx = Context::new(Arc::new(settings), Arc::new(Silent));
        proptest!(videoarm_testkit::seeded_cases(100), |(before in "[ -~é]{0,6}", after in "[ -~é]{0,6}")| {
            let text = format!("{before} https://a.test/v?key=s3cret{after}");
            let shown = conceal_urls(&ctx, &text);
            prop_assert!(!shown.contains("s3cret"));
            prop_assert_eq!(reveal(&ctx, &shown).unwrap(), text.clone());
            prop_assert_eq!(reveal(&ctx, &format!("--a={shown}")).unwrap(), format!("--a={text}"));
            let note = format!("I ran {shown}");
            prop_assert_eq!(reveal(&ctx, &note).unwrap(), note);
        });
    }
}
