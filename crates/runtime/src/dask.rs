//! Starts the Dask side, `python/launcher/press_cluster`, and exchanges messages with it.

use std::collections::BTreeMap;

use press_records::{Error, Result};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    process::ChildStdout,
    sync::mpsc,
};

use crate::{
    Launcher, Scope,
    environment::Environments,
    process::{Pipes, Tree},
    protocol::Observer,
    variables,
};

/// Some JSON, and the bytes that come with it.
pub type Message = (Value, Vec<u8>);

/// Its process ends when this is dropped.
pub struct Line {
    tree: Tree,
    pub sender: Sender,
    received: mpsc::UnboundedReceiver<Message>,
}

#[derive(Clone)]
pub struct Sender(mpsc::UnboundedSender<Message>);

impl Sender {
    /// If the process has gone, the end of its messages says so.
    pub fn send(&self, message: Value, body: Vec<u8>) {
        let _ = self.0.send((message, body));
    }

    pub fn close(&self) {
        self.send(json!({ "close": true }), Vec::new());
    }
}

impl Line {
    /// Returns with its first message. A Dask that differs from the scheduler's is replaced by one that matches.
    pub async fn open(
        environments: &Environments,
        order: &Value,
        scope: &Scope,
        observer: &dyn Observer,
    ) -> Result<(Self, Value)> {
        let mut versions = BTreeMap::new();
        loop {
            let launcher =
                Launcher::new(&environments.dask(&versions, scope, observer).await?, &environments.launchers)?;
            let mut line = Self::start(&launcher, scope)?;
            line.sender.send(order.clone(), Vec::new());
            let (mut first, _) = scope.unless_cancelled(line.receive()).await?;
            match first.get_mut("needs") {
                Some(needs) if versions.is_empty() => versions = serde_json::from_value(needs.take())?,
                Some(_) => return Err(Error::new("dask-failed", "The scheduler's version of Dask has just changed.")),
                None => return Ok((line, first)),
            }
        }
    }

    fn start(launcher: &Launcher, scope: &Scope) -> Result<Self> {
        // Slurm and LSF hand a job the variables of whoever submits it.
        let mut scope = scope.clone();
        scope.variables.retain(|name, value| name.starts_with("DASK_") || !variables::is_secret(name, value));
        let mut command = launcher.command(&scope);
        command.arg("--cluster");
        let (tree, Pipes { mut input, output, errors }) = Tree::spawn(command)?;
        let ((sender, mut outgoing), (incoming, received)) =
            (mpsc::unbounded_channel::<Message>(), mpsc::unbounded_channel());
        tokio::spawn(async move { scope.log.capture(errors, |_| {}).await });
        tokio::spawn(async move {
            while let Some((mut message, body)) = outgoing.recv().await {
                message["bytes"] = body.len().into();
                let _ = input.write_all(format!("{message}\n").as_bytes()).await;
                let _ = input.write_all(&body).await;
            }
        });
        tokio::spawn(async move {
            let mut output = BufReader::new(output);
            while read(&mut output).await.is_some_and(|message| incoming.send(message).is_ok()) {}
        });
        Ok(Self { tree, sender: Sender(sender), received })
    }

    /// Fails with the reason why it has ended. It can be dropped without losing a message.
    pub async fn receive(&mut self) -> Result<Message> {
        match self.received.recv().await {
            Some((message, _)) if message["failed"].is_object() => {
                Err(serde_json::from_value(message["failed"].clone())?)
            }
            Some(message) => Ok(message),
            None => Err(Error::new("interrupted", "The process that speaks to Dask has ended.")
                .hint("cluster.log in the data folder may say why.")),
        }
    }

    /// Lets it take its leave of the scheduler.
    pub async fn close(mut self) {
        self.sender.close();
        self.tree.wait_briefly().await;
    }
}

async fn read(output: &mut BufReader<ChildStdout>) -> Option<Message> {
    let mut head = String::new();
    output.read_line(&mut head).await.ok()?;
    let message: Value = serde_json::from_str(&head).ok()?;
    let mut body = vec![0; usize::try_from(message["bytes"].as_u64()?).ok()?];
    output.read_exact(&mut body).await.ok().map(|_| (message, body))
}
