//! The terms in which `syscalls` states its rules. `os/linux/filter.rs` compiles them to BPF.

use std::ffi::c_long;

/// A whole seccomp filter. The first rule that gives an action decides a call.
pub struct Table {
    /// For a call of another architecture, whose numbers mean something else.
    pub foreign: Action,
    pub rules: Vec<Rule>,
    pub otherwise: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Allow,
    /// The call fails with this error number, and no denial is noted.
    Fail(i32),
    /// The call does nothing, and returns 0.
    Pretend,
    /// The call waits for the launcher, which handles it as `brokered` says.
    Broker,
    /// The same, even for a call that carries the launcher's key, which passes the three above.
    BrokerEvenWithKey,
    /// The process ends with `SIGSYS`.
    Kill,
}

pub struct Rule {
    pub calls: Calls,
    /// The first case whose conditions all hold gives the action.
    pub cases: Vec<Case>,
    /// With none, later rules decide the calls that fit no case.
    pub otherwise: Option<Action>,
}

pub enum Calls {
    These(Vec<c_long>),
    /// This number and all above it.
    From(u32),
}

pub struct Case {
    pub conditions: Vec<Condition>,
    pub action: Action,
}

/// A test of one argument, counted from 0. All but `AtLeast` read only its low half, which is all
/// that the kernel reads of an `int`.
pub enum Condition {
    OneOf {
        argument: u32,
        mask: u32,
        values: Vec<i32>,
    },
    HasAny {
        argument: u32,
        bits: u32,
    },
    HasNone {
        argument: u32,
        bits: u32,
    },
    AtLeast {
        argument: u32,
        value: u32,
    },
}

/// Starts a rule for these calls.
pub fn on(calls: &[c_long]) -> Rule {
    Rule::new(Calls::These(calls.to_vec()))
}

/// Starts a rule for each call from this number on.
pub fn from(first: u32) -> Rule {
    Rule::new(Calls::From(first))
}

impl Rule {
    fn new(calls: Calls) -> Self {
        Self {
            calls,
            cases: Vec::new(),
            otherwise: None,
        }
    }

    pub fn when(self, condition: Condition, action: Action) -> Self {
        self.when_all([condition], action)
    }

    pub(crate) fn when_all(
        mut self,
        conditions: impl Into<Vec<Condition>>,
        action: Action,
    ) -> Self {
        let conditions = conditions.into();
        self.cases.push(Case { conditions, action });
        self
    }

    pub fn otherwise(mut self, action: Action) -> Self {
        self.otherwise = Some(action);
        self
    }

    /// The same as `otherwise`, for a rule with no cases.
    pub fn always(self, action: Action) -> Self {
        self.otherwise(action)
    }
}

/// An argument of a call, to make a [`Condition`] from.
#[derive(Clone, Copy)]
pub struct Arg(pub u32);

impl Arg {
    pub fn is(self, value: i32) -> Condition {
        self.is_any(&[value])
    }

    pub(crate) fn is_any(self, values: &[i32]) -> Condition {
        self.masked_is_any(!0, values)
    }

    pub(crate) fn masked_is_any(self, mask: i32, values: &[i32]) -> Condition {
        Condition::OneOf {
            argument: self.0,
            mask: mask as u32,
            values: values.to_vec(),
        }
    }

    pub(crate) fn has_any(self, bits: i32) -> Condition {
        Condition::HasAny {
            argument: self.0,
            bits: bits as u32,
        }
    }

    pub(crate) fn has_none(self, bits: i32) -> Condition {
        Condition::HasNone {
            argument: self.0,
            bits: bits as u32,
        }
    }

    pub(crate) fn is_at_least(self, value: u32) -> Condition {
        Condition::AtLeast {
            argument: self.0,
            value,
        }
    }
}
