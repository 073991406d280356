//! Checking every public recipe, against one import of Olive.

use crate::{
    rig::{Sandbox, shared},
    score::{Score, medians, seconds},
};

pub fn run(score: &mut Score) {
    let Some(recipes) = shared("data/olive-recipes") else { return };
    let sandbox = Sandbox::new();
    let times = medians(5, || {
        [seconds(|| sandbox.run(&["check", &recipes, "--json"])), seconds(|| sandbox.python("import olive"))]
    });
    score.ratio(0.1, times, "s", "check of the public recipes, to `import olive`");
}
