//! The list of commands that `--help` prints, grouped by purpose, and the reference that is generated from it.

use clap::{Command, CommandFactory};

use crate::arguments::Arguments;

const GROUPS: [(&str, &str); 7] = [
    ("Make a model faster", "optimize run example repair"),
    ("Use a result", "save try serve capacity"),
    ("Compare results", "compare explain"),
    ("Find and write recipes", "catalogue new check export library presets passes"),
    ("Run many recipes", "sweep batch batches cluster worker"),
    (
        "Follow and steer jobs",
        "jobs show logs stages report add queue wait cancel retry rerun move rename limit pin unpin delete",
    ),
    ("Set up this machine", "doctor env token settings clean mcp completions about"),
];

pub fn command() -> Command {
    let command = Arguments::command();
    let (heading, name) = (*command.get_styles().get_header(), *command.get_styles().get_literal());
    let mut listed = String::new();
    for (title, commands) in groups(&command) {
        listed += &format!("{heading}{title}:{heading:#}\n");
        for own in commands {
            let about = own.get_about().map(ToString::to_string).unwrap_or_default();
            listed +=
                &format!("  {name}{:12}{name:#} {}\n", own.get_name(), about.split(". ").next().unwrap_or_default());
        }
        listed += "\n";
    }
    command.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listed}{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    ))
}

fn groups(all: &Command) -> impl Iterator<Item = (&'static str, Vec<&Command>)> {
    GROUPS.iter().map(|(title, names)| (*title, names.split(' ').filter_map(|it| all.find_subcommand(it)).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const REFERENCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/reference/commands.md");

    fn described(command: &Command) -> String {
        let name = command.get_bin_name().unwrap_or_default();
        let help = command.clone().term_width(120).render_help().to_string();
        let help = Vec::from_iter(help.lines().map(str::trim_end)).join("\n");
        let below = command.get_subcommands().filter(|it| it.get_name() != "help").map(described);
        format!("\n### {name}\n\n```text\n{help}\n```\n{}", String::from_iter(below))
    }

    #[test]
    fn every_command_is_in_one_group() {
        let all = Arguments::command();
        let mut listed = Vec::from_iter(groups(&all).flat_map(|(_, own)| own).map(Command::get_name));
        let mut known = Vec::from_iter(all.get_subcommands().filter(|it| !it.is_hide_set()).map(Command::get_name));
        listed.sort_unstable();
        known.sort_unstable();
        assert_eq!(listed, known);
    }

    #[test]
    fn bindings_of_the_command_reference_are_current() {
        let mut all = Arguments::command();
        all.build();
        let mut text =
            "# Commands\n\nThis page is generated from the program, and `olive-press COMMAND --help` prints the same. \
            [Scripting](cli.md) describes the JSON, the exit statuses and the variables.\n"
                .to_owned();
        for (title, commands) in groups(&all) {
            text += &format!("\n## {title}\n{}", String::from_iter(commands.into_iter().map(described)));
        }
        if std::env::var_os("UPDATE_BINDINGS").is_some() {
            std::fs::write(REFERENCE, &text).unwrap();
        }
        let kept = std::fs::read_to_string(REFERENCE).unwrap().replace("\r\n", "\n");
        assert!(kept == text, "run UPDATE_BINDINGS=1 cargo test --workspace bindings");
    }
}
