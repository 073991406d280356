//! The processes of one worker, whether we started it or a warm parent forked it.

use std::process::ExitStatus;

use crate::process::Tree;

pub(crate) enum Life {
    Own(Tree),
    #[cfg(target_os = "linux")]
    Forked(super::forked::Child),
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
