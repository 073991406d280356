//! Workers that have done their imports before they are needed. Each still serves one job, in a process of its own.

#[cfg(target_os = "linux")]
mod forked;
pub(crate) mod life;

use std::{cell::RefCell, rc::Rc};

use life::Life;
use press_records::Result;

use crate::{
    Launcher, Scope, Worker,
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
pub struct WarmPool {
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

impl WarmPool {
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

impl Launcher {
    /// As `with_worker`, with a process that has done its imports, or is about to finish them.
    pub async fn with_warm_worker<T>(
        &self,
        (warm_pool, preload): (&WarmPool, Preload),
        scope: &Scope,
        work: impl AsyncFnOnce(&mut Worker) -> Result<T>,
    ) -> Result<T> {
        // The user's own packages can change between one job and the next.
        if !self.isolated {
            return self.with_worker(scope, work).await;
        }
        let (life, pipes) = warm_pool.worker(self, scope, preload)?;
        self.work_with(life, pipes, scope, work).await
    }
}
