//! The Hugging Face token that the user gives us. It lives in the system keyring alone.

use std::fs;

use press_records::{Context, Result};
use press_runtime::{aside, hub::token, variables};
use serde::Serialize;
use specta::Type;

use crate::Engine;

/// In the order in which they are tried.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum TokenSource {
    Variable,
    Keyring,
    Login,
}

impl Engine {
    pub fn token_source(&self) -> Option<TokenSource> {
        let variables = variables::current();
        let variable = token::from_variables(&variables).map(|_| TokenSource::Variable);
        let keyring = self.home.token_mark().exists().then_some(TokenSource::Keyring);
        variable.or(keyring).or_else(|| token::from_login(&variables).map(|_| TokenSource::Login))
    }

    pub async fn save_token(&self, secret: String) -> Result<()> {
        self.in_keyring(move |account| token::save(account, &secret)).await?;
        fs::write(self.home.token_mark(), "").doing("write", self.home.token_mark())
    }

    pub async fn forget_token(&self) -> Result<()> {
        if self.home.token_mark().exists() {
            self.in_keyring(token::forget).await?;
            press_files::remove(&self.home.token_mark())?;
        }
        Ok(())
    }

    /// The mark spares users who never saved a token a prompt to unlock their keyring.
    pub(crate) async fn saved_token(&self) -> Result<Option<String>> {
        if self.token_source() == Some(TokenSource::Keyring) { self.in_keyring(token::load).await } else { Ok(None) }
    }

    async fn in_keyring<T: Send + 'static>(&self, work: impl FnOnce(&str) -> Result<T> + Send + 'static) -> Result<T> {
        let account = self.home.root().display().to_string();
        aside(move || work(&account)).await
    }
}
