//! Offers a library's enum as the values of a flag, since the libraries know nothing of clap.

/// Defines an enum with the same variants as `$library`, and the conversions both ways. The
/// compiler objects when either gains a variant that the other lacks.
macro_rules! choices {
    ($(#[$meta:meta])* $visibility:vis $name:ident for $library:ty { $($(#[$help:meta])* $variant:ident,)* }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema, clap::ValueEnum)]
        #[serde(rename_all = "snake_case")]
        #[value(rename_all = "snake_case")]
        $(#[$meta])*
        $visibility enum $name {
            $($(#[$help])* $variant,)*
        }

        impl From<$name> for $library {
            fn from(choice: $name) -> Self {
                match choice {
                    $($name::$variant => Self::$variant,)*
                }
            }
        }

        impl From<$library> for $name {
            fn from(value: $library) -> Self {
                type Library = $library;
                match value {
                    $(Library::$variant => Self::$variant,)*
                }
            }
        }
    };
}

pub(super) use choices;
