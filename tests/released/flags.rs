//! What a command line may hold, from the commands' definitions.

use clap::{Arg, ArgAction, Command};

pub fn facts() -> Vec<String> {
    let mut facts = Vec::new();
    for mut command in videoarm_cli::definitions() {
        // Hands global flags down to the actions.
        command.build();
        add_command(&command, command.get_name(), &mut facts);
    }
    facts
}

fn add_command(command: &Command, name: &str, facts: &mut Vec<String>) {
    // A script breaks as surely when a flag becomes required as when one goes.
    let required = command.get_arguments().filter(|arg| arg.is_required_set());
    let required: Vec<_> = required.map(spelling).collect();
    facts.push(format!("command {name} needs [{}]", required.join(" ")));
    for arg in command.get_arguments() {
        let of_arg = traits(arg).into_iter();
        facts.extend(of_arg.map(|fact| format!("flag {name} {} {fact}", spelling(arg))));
    }
    for action in command.get_subcommands() {
        if action.get_name() != "help" {
            add_command(action, &format!("{name} {}", action.get_name()), facts);
        }
    }
}

fn spelling(arg: &Arg) -> String {
    match arg.get_long() {
        Some(name) => format!("--{name}"),
        None => format!("#{}", arg.get_index().unwrap()),
    }
}

fn traits(arg: &Arg) -> Vec<String> {
    let aliases = arg.get_all_aliases().unwrap_or_default();
    let mut traits: Vec<_> = aliases.iter().map(|a| format!("or --{a}")).collect();
    traits.extend(arg.get_short().map(|letter| format!("or -{letter}")));
    if !arg.get_action().takes_values() {
        traits.push("is a switch".to_owned());
        return traits;
    }
    traits.push("takes a value".to_owned());
    for choice in arg.get_possible_values() {
        let names = choice.get_name_and_aliases();
        traits.extend(names.map(|name| format!("takes {name}")));
    }
    let defaults = arg.get_default_values().iter();
    traits.extend(defaults.map(|value| format!("defaults to {}", value.display())));
    let manners = [
        (matches!(arg.get_action(), ArgAction::Append), "repeats"),
        (arg.get_value_delimiter().is_some(), "takes a list"),
        (arg.is_allow_hyphen_values_set(), "takes a leading hyphen"),
        (arg.get_num_args().unwrap().min_values() == 0, "may be bare"),
    ];
    traits.extend(manners.iter().filter(|m| m.0).map(|m| m.1.to_owned()));
    traits
}
