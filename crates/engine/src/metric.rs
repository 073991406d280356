//! Reads the user's own metric, which is code and so needs consent.

use std::path::Path;

use press_records::{Code, CodeItem, CodeKind, Context, Metric, Result};

use crate::{Engine, Trust};

const LIMIT_MB: u64 = 1;

impl Engine {
    /// Its code, if the user has not yet consented to it.
    pub async fn review_metric(&self, file: &str) -> Result<Option<Code>> {
        self.unconsented(Some(read(file)?.1)).await
    }

    /// Fails without consent, and remembers one that comes with it.
    pub async fn metric(&self, file: Option<&str>, trust: &Trust) -> Result<Option<Metric>> {
        let Some((metric, code)) = file.map(read).transpose()? else { return Ok(None) };
        self.require_consent("Measuring", &code, trust).await?;
        self.store.remember_consent(&code).await?;
        Ok(Some(metric))
    }
}

fn read(file: &str) -> Result<(Metric, Code)> {
    let source = press_text::read(Path::new(file), "a metric", LIMIT_MB)?;
    let path = dunce::canonicalize(file).doing("read", file)?.display().to_string();
    let digest = blake3::hash(format!("metric {source}").as_bytes()).to_string();
    let items = vec![CodeItem { kind: CodeKind::Script, name: path.clone() }];
    Ok((Metric { path, source }, Code { digest, pinned: true, items }))
}
