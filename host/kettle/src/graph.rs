//! The steps that Kettle would run, and the hops between them.

use crate::xml::Xml;
use crate::{StandIn, steps};

pub struct Graph<'a> {
    /// Each after all that feed it.
    pub steps: Vec<Xml<'a>>,
    /// The enabled hops, in the file's order, which is the order that rows are dealt in.
    pub hops: Vec<(&'a str, &'a str)>,
    error_hops: Vec<Xml<'a>>,
    stand_ins: &'a [(String, StandIn)],
}

impl<'a> Graph<'a> {
    pub fn read(root: Xml<'a>, stand_ins: &'a [(String, StandIn)]) -> Self {
        let (all, written) = (root.all("step|transform"), root.all("order/hop"));
        let ends = |hop: &Xml<'a>| (hop.text("from"), hop.text("to"));
        let exists = |name: &str| all.iter().any(|step| step.text("name") == name);
        let mut hops = Vec::new();
        for hop in written.iter().filter(|hop| hop.flag_or("enabled", true)).map(ends) {
            if exists(hop.0) && exists(hop.1) && !hops.contains(&hop) {
                hops.push(hop);
            }
        }
        // A step that has only disabled hops does not run, but one with none does.
        let (mut waiting, idle): (Vec<_>, Vec<_>) = all.into_iter().partition(|step| {
            let touches = |(from, to): (&str, &str)| [from, to].contains(&step.text("name"));
            hops.iter().copied().any(touches)
                || step.flag_or("GUI/draw", true) && !written.iter().map(ends).any(touches)
        });
        for step in idle {
            step.note("", "it has no enabled hop, so it is left out");
            step.value();
        }
        hops.retain(|(_, to)| {
            !stand_ins.iter().any(|(name, stand_in)| name == to && matches!(stand_in, StandIn::Rows(_)))
        });
        let mut steps = Vec::new();
        let mut pending = hops.clone();
        while let Some(at) = waiting.iter().position(|step| {
            let name = step.text("name");
            pending.iter().all(|(_, to)| *to != name)
        }) {
            let step = waiting.remove(at);
            pending.retain(|(from, _)| *from != step.text("name"));
            steps.push(step);
        }
        for step in waiting {
            step.refuse("", "it lies on or after a loop of hops");
            step.value();
        }
        root.ignore(&["order", "step_error_handling|transform_error_handling"]);
        Self {
            steps,
            hops,
            stand_ins,
            error_hops: root.all("step_error_handling|transform_error_handling/error"),
        }
    }

    pub fn find(&self, name: &str) -> Option<Xml<'a>> {
        self.steps.iter().copied().find(|step| step.text("name") == name)
    }

    pub fn stand_in(&self, name: &str) -> Option<&'a StandIn> {
        self.stand_ins.iter().find(|(known, _)| known == name).map(|(_, stand_in)| stand_in)
    }

    /// The steps that must run to give this one's rows, if hops alone decide that.
    pub fn needed_for(&self, name: &str) -> Option<Vec<&'a str>> {
        let name = self.find(name)?.text("name");
        let needed = [self.upstream(name), vec![name]].concat();
        let waits = |step: Xml| steps::find(step.text("type")).is_some_and(|known| known.native == "wait");
        (!needed.iter().filter_map(|name| self.find(name)).any(waits)).then_some(needed)
    }

    pub fn targets(&self, name: &str) -> Vec<&'a str> {
        self.hops.iter().filter(|(from, _)| *from == name).map(|(_, to)| *to).collect()
    }

    /// A step's error handling and where it leads, if both it and its hop are enabled.
    pub fn error_hop(&self, name: &str) -> Option<(Xml<'a>, &'a str)> {
        let handling = self
            .error_hops
            .iter()
            .find(|xml| xml.text("source_step|source_transform") == name && xml.flag("is_enabled"))?;
        let target = handling.text("target_step|target_transform");
        self.targets(name).contains(&target).then_some((*handling, target))
    }

    /// The steps that feed this one, however indirectly.
    pub fn upstream(&self, name: &'a str) -> Vec<&'a str> {
        let (mut found, mut frontier) = (Vec::new(), vec![name]);
        while let Some(next) = frontier.pop() {
            for &(from, _) in self.hops.iter().filter(|(_, to)| *to == next) {
                if !found.contains(&from) {
                    found.push(from);
                    frontier.push(from);
                }
            }
        }
        found
    }
}
