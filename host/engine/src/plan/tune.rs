//! What can be settled only once every node and hop is known.

use samovar_sandbox::Spread;

use super::{Copies, Deal, Node, Origin, Target};

/// Works upstream to find the fields that matter, so that no one builds or gathers the others.
pub fn mark_used_fields(nodes: &mut [Node]) {
    let mut needed: Vec<Vec<Vec<bool>>> = vec![Vec::new(); nodes.len()];
    for (index, node) in nodes.iter_mut().enumerate().rev() {
        for output in &mut node.outputs {
            let is_used = |field: usize| {
                output.tap.is_some()
                    || matches!(&output.deal, Deal::ByKey(keys) if keys.contains(&field))
                    || output.targets.iter().any(|target| match *target {
                        Target::Input { node, port } => needed[node][port][field],
                        Target::Tap => true,
                        Target::Nowhere => false,
                    })
            };
            output.used = (0..output.fields.len()).map(is_used).collect();
        }
        let planned_outputs = node.outputs[..node.error_port()].iter();
        let used =
            planned_outputs.map(|output| output.planned.iter().map(|&field| output.used[field]).collect());
        node.setup.context.used = Some(used.collect());

        for input in &node.inputs {
            let mut fields = vec![false; input.fields.len()];
            input.reads.iter().for_each(|&read| fields[read] = true);
            if let Spread::ByKey(keys) = &input.spread {
                keys.iter().for_each(|&key| fields[key as usize] = true);
            }
            needed[index].push(fields);
        }
        for (origin, used) in node.outputs.iter().flat_map(|output| output.origins.iter().zip(&output.used)) {
            if let Origin::Carried(from) = *origin {
                needed[index][0][from] |= used;
            }
        }
    }
}

/// A deadlock needs a node that waits on one input while another is full, and some other route
/// between the two, in either direction of flow. Such inputs may spill.
pub fn mark_hops_at_risk(nodes: &mut [Node]) {
    let hops: Vec<(usize, usize, usize)> = (nodes.iter().enumerate())
        .flat_map(|(from, node)| node.fed_inputs().map(move |(to, port)| (from, to, port)))
        .collect();
    for (hop, &(from, to, port)) in hops.iter().enumerate() {
        // Copies that emit only after their input has ended wait for nothing but their hop.
        let merges_finished_copies = nodes[to].is_second_stage && nodes[from].plan.blocks;
        if nodes[to].inputs.len() < 2 || merges_finished_copies {
            continue;
        }
        // Copies of one node can also wait on each other, through a hop that feeds them all.
        let has_copies = !matches!(nodes[to].copies, Copies::One | Copies::InTurn(_));
        let others = hops.iter().enumerate().filter(|&(other, _)| other != hop).map(|(_, &(a, b, _))| (a, b));
        nodes[to].inputs[port].may_spill |= has_copies || are_joined(from, to, nodes.len(), others);
    }
}

fn are_joined(a: usize, b: usize, nodes: usize, hops: impl Iterator<Item = (usize, usize)>) -> bool {
    fn root(parents: &mut [usize], mut node: usize) -> usize {
        while parents[node] != node {
            parents[node] = parents[parents[node]];
            node = parents[node];
        }
        node
    }
    let mut parents: Vec<_> = (0..nodes).collect();
    for (from, to) in hops {
        let (from, to) = (root(&mut parents, from), root(&mut parents, to));
        parents[from] = to;
    }
    root(&mut parents, a) == root(&mut parents, b)
}

/// Divides the run's budget among the copies that keep rows.
pub fn share_memory(nodes: &mut [Node], budget: u64) {
    let keeps_rows = |node: &&Node| !node.is_second_stage && (node.plan.holds_rows || node.inputs.len() > 1);
    let keepers: usize = nodes.iter().filter(keeps_rows).map(|node| node.copies.count()).sum();
    for node in nodes {
        // Half its limit leaves room for an allocator's slack and the batches in hand.
        node.setup.context.memory =
            (budget / keepers.max(1) as u64).min(node.meter.scope.limits().memory.0 / 2);
    }
}
