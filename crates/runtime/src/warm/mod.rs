//! Workers that have done their imports before they are needed. Each still serves one job, in a process of its own.

#[cfg(target_os = "linux")]
mod forked;

use std::{cell::RefCell, process::ExitStatus, rc::Rc};

use press_records::Result;

use crate::{
    Launcher, Scope,
    process::{Pipes, Tree},
};

/// Each holds hundreds of megabytes, and a batch needs two.
const MOST_KEPT: usize = 4;

/// What a worker has imported.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Preload {
    Olive,
    /// ONNX Runtime and the hub's client, and nothing that a pass brings.
    Runtime,
}

/// Keeps warm processes for as long as it lives, on a thread that lasts as long.
#[derive(Default, Clone)]
pub struct Warmth {
    /// The one that was used last comes last.
    kept: Rc<RefCell<Vec<(blake3::Hash, Source)>>>,
}

enum Source {
    /// Imports once, and forks for each worker.
    #[cfg(target_os = "linux")]
    Parent(forked::Parent),
    /// Started ahead of time, where there is no fork or CUDA would not survive one.
    Spare(Tree, Pipes),
}

/// The processes of one worker.
pub(crate) enum Life {
    Own(Tree),
    #[cfg(target_os = "linux")]
    Forked(forked::Child),
}

impl Warmth {
    /// Starts the imports, and returns at once.
    pub fn prepare(&self, launcher: &Launcher, scope: &Scope, preload: Preload) -> Result<()> {
        let (key, source) = self.take(launcher, scope, preload)?;
        self.keep(key, source);
        Ok(())
    }

    pub(crate) fn worker(&self, launcher: &Launcher, scope: &Scope, preload: Preload) -> Result<(Life, Pipes)> {
        match self.take(launcher, scope, preload)? {
            #[cfg(target_os = "linux")]
            (key, Source::Parent(parent)) => match parent.fork() {
                Ok((child, pipes)) => {
                    self.keep(key, Source::Parent(parent));
                    Ok((Life::Forked(child), pipes))
                }
                // It has been killed. This worker does its own imports, and the next gets a new parent.
                Err(_) => Tree::spawn(launcher.command(scope)).map(|(tree, pipes)| (Life::Own(tree), pipes)),
            },
            (_, Source::Spare(tree, pipes)) => {
                if launcher.has_successor {
                    self.prepare(launcher, scope, preload)?;
                }
                Ok((Life::Own(tree), pipes))
            }
        }
    }

    fn take(&self, launcher: &Launcher, scope: &Scope, preload: Preload) -> Result<(blake3::Hash, Source)> {
        let key = blake3::hash(
            format!("{:?}", (&launcher.python, &launcher.provider, launcher.may_fork, &scope.variables, preload))
                .as_bytes(),
        );
        let mut kept = self.kept.borrow_mut();
        if let Some(at) = kept.iter().position(|(own, _)| *own == key) {
            return Ok(kept.remove(at));
        }
        let mut command = launcher.command(scope);
        command.args(["--preload", if preload == Preload::Olive { "olive" } else { "runtime" }]);
        #[cfg(target_os = "linux")]
        if launcher.may_fork {
            return Ok((key, Source::Parent(forked::Parent::start(command)?)));
        }
        Tree::spawn(command).map(|(tree, pipes)| (key, Source::Spare(tree, pipes)))
    }

    fn keep(&self, key: blake3::Hash, source: Source) {
        let mut kept = self.kept.borrow_mut();
        kept.push((key, source));
        if kept.len() > MOST_KEPT {
            kept.remove(0);
        }
    }
}

macro_rules! either {
    ($life:expr, $own:ident => $call:expr) => {
        match $life {
            Self::Own($own) => $call,
            #[cfg(target_os = "linux")]
            Self::Forked($own) => $call,
        }
    };
}

impl Life {
    pub async fn ask_to_end(&mut self) {
        either!(self, it => it.ask_to_end().await);
    }

    pub async fn wait(&mut self) -> Option<ExitStatus> {
        either!(self, it => it.wait().await)
    }

    pub async fn wait_briefly(&mut self) -> Option<ExitStatus> {
        either!(self, it => it.wait_briefly().await)
    }
}
