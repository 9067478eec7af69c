//! Decides what a submission's program is, without running anything of the student's.
//!
//! [`program`] plans a program that stands alone, and [`suite`] one that runs a framework's tests.
//! [`unbuilt`] lays files out for a tool of the staff's.

mod course;
mod dependencies;
mod executable;
mod main_file;
mod program;
mod reference;
mod shell;
mod sources;
mod suite;
mod unbuilt;

pub use course::Planner;
use model::Obstacle;
use model::log::hidden_work;
pub use sources::Sources;
use tracing::debug;
pub use unbuilt::Unbuilt;

use super::plan::Plan;
use crate::assignment::ProgramChoice;

impl Planner {
    pub(crate) fn plan(
        &self,
        sources: &Sources<'_>,
        choice: &ProgramChoice,
    ) -> Result<Plan, Obstacle> {
        let _hidden = (!choice.hidden.is_empty()).then(hidden_work);
        let planned = match choice.framework {
            Some(framework) => self.plan_suite(framework, sources, choice),
            None => self.plan_program(sources, choice),
        };
        match &planned {
            Ok(plan) => log_plan(plan),
            Err(obstacle) => debug!("there is no plan: {obstacle}"),
        }
        planned
    }
}

fn log_plan(plan: &Plan) {
    let Some(compilation) = plan.compilation() else {
        debug!(main = plan.main, "planned to run an executable as it is");
        return;
    };
    let recipes = compilation.arrangement.recipes.iter();
    debug!(
        main = plan.main,
        is_main_guessed = plan.main_doubt.is_some(),
        language = compilation.language().name,
        framework = plan.suite.as_ref().map(|suite| suite.framework.name),
        makefile = compilation.makefile,
        recipes = ?Vec::from_iter(recipes.map(|recipe| recipe.arguments.join(" "))),
        "planned a build"
    );
}
