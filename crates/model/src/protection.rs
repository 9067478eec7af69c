//! What confines programs.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The protection that was in force.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Protection {
    pub sandbox: bool,
    /// Null without Landlock.
    pub landlock_abi: Option<u32>,
    /// Null with the sandbox off. A stored report may lack it, and then it was Landlock's.
    #[serde(default)]
    pub tier: Option<Tier>,
}

/// Strongest first. `docs/reference/sandbox.md` says how they differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tier {
    Landlock,
    LandlockUntraced,
    LandlockBlind,
    Seatbelt,
    Launcher,
    LauncherUntraced,
}

impl Tier {
    fn name(self) -> &'static str {
        match self {
            Self::Landlock => "landlock",
            Self::LandlockUntraced => "landlock-untraced",
            Self::LandlockBlind => "landlock-blind",
            Self::Seatbelt => "seatbelt",
            Self::Launcher => "launcher",
            Self::LauncherUntraced => "launcher-untraced",
        }
    }

    pub fn is_traced(self) -> bool {
        matches!(self, Self::Landlock | Self::Launcher)
    }

    /// Whether a program can be denied a file without the grader learning of it.
    pub fn denies_unseen(self) -> bool {
        matches!(self, Self::LandlockBlind | Self::Seatbelt)
    }
}

impl Protection {
    pub const OFF: Self = Self {
        sandbox: false,
        landlock_abi: None,
        tier: None,
    };

    pub const fn by(tier: Tier, landlock_abi: Option<u32>) -> Self {
        Self {
            sandbox: true,
            landlock_abi,
            tier: Some(tier),
        }
    }

    /// The greater, the stronger.
    pub fn strength(self) -> impl Ord {
        (
            self.sandbox,
            std::cmp::Reverse(self.tier),
            self.landlock_abi,
        )
    }

    /// Each thing that is protected, and by which means.
    pub fn details(self) -> [(&'static str, String); 4] {
        let tier = self.tier.unwrap_or(Tier::Landlock);
        let (files, network) = match (tier, self.landlock_abi) {
            (Tier::Seatbelt, _) => ("Seatbelt".to_owned(), "Seatbelt"),
            (_, Some(abi)) => (format!("Landlock ABI {abi}"), "seccomp"),
            (_, None) => ("opened by the launcher".to_owned(), "seccomp"),
        };
        let processes = match tier.is_traced() {
            true => "ptrace: counted as they start",
            false => "no ptrace: counted every 10 ms",
        };
        let denials = match tier.denies_unseen() {
            true => "told only by a program's own errors, and a run has no /tmp",
            false => "each is seen, and a run has a /tmp of its own",
        };
        [
            (
                "files",
                format!("{files}: reads the system and its own files, writes only its own"),
            ),
            ("network", format!("{network}: none")),
            (
                "processes",
                format!("{processes}, and ended with their case"),
            ),
            ("denials", denials.to_owned()),
        ]
    }
}

impl fmt::Display for Protection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.sandbox {
            return f.write_str("sandbox off");
        }
        let tier = self.tier.unwrap_or(Tier::Landlock).name();
        match self.landlock_abi {
            Some(abi) => write!(f, "sandbox on (tier {tier}, ABI {abi})"),
            None => write!(f, "sandbox on (tier {tier})"),
        }
    }
}
