//! Immediate dominators, by Lengauer and Tarjan's algorithm and without recursion.
//!
//! `petgraph` has only the iterative algorithm, which is quadratic on a deep chain of calls whose
//! links share a helper.

use super::Groups;

/// For each vertex, the last one that all paths to it from vertex 0 pass through. `None` for
/// vertex 0, and for those that it does not reach.
pub(crate) fn immediate(successors: &Groups<u32>, count: usize) -> Vec<Option<usize>> {
    // From here on, vertices go by the order in which a depth-first search meets them.
    let (mut vertex, mut parent, mut number) = (Vec::new(), Vec::new(), vec![None; count]);
    let mut waiting = vec![(0, 0)];
    while let Some((next, from)) = waiting.pop() {
        if number[next].is_none() {
            number[next] = Some(vertex.len());
            waiting.extend(
                successors
                    .of(next)
                    .iter()
                    .map(|&to| (to as usize, vertex.len())),
            );
            vertex.push(next);
            parent.push(from);
        }
    }
    let reached = vertex.len();
    let edges = (0..reached).flat_map(|from| {
        let onward = successors.of(vertex[from]).iter();
        onward
            .filter_map(|&to| number[to as usize])
            .map(move |to| (to, from as u32))
    });
    let predecessors = Groups::new(reached, edges);

    let mut forest = Forest {
        ancestor: vec![None; reached],
        least: (0..reached).collect(),
        semi: (0..reached).collect(),
        path: Vec::new(),
    };
    let (mut dominator, mut buckets) = (vec![0; reached], vec![Vec::new(); reached]);
    for at in (1..reached).rev() {
        for &from in predecessors.of(at) {
            let least = forest.least_above(from as usize);
            forest.semi[at] = forest.semi[at].min(forest.semi[least]);
        }
        buckets[forest.semi[at]].push(at);
        forest.ancestor[at] = Some(parent[at]);
        for below in std::mem::take(&mut buckets[parent[at]]) {
            let least = forest.least_above(below);
            dominator[below] = if forest.semi[least] < forest.semi[below] {
                least
            } else {
                parent[at]
            };
        }
    }
    let mut found = vec![None; count];
    for at in 1..reached {
        if dominator[at] != forest.semi[at] {
            dominator[at] = dominator[dominator[at]];
        }
        found[vertex[at]] = Some(vertex[dominator[at]]);
    }
    found
}

struct Forest {
    ancestor: Vec<Option<usize>>,
    /// The vertex with the least semidominator on the way up to `ancestor`.
    least: Vec<usize>,
    semi: Vec<usize>,
    path: Vec<(usize, usize)>,
}

impl Forest {
    /// Shortens the path to the root as it goes.
    fn least_above(&mut self, start: usize) -> usize {
        let mut at = start;
        while let Some(above) = self.ancestor[at].filter(|&above| self.ancestor[above].is_some()) {
            self.path.push((at, above));
            at = above;
        }
        while let Some((at, above)) = self.path.pop() {
            if self.semi[self.least[above]] < self.semi[self.least[at]] {
                self.least[at] = self.least[above];
            }
            self.ancestor[at] = self.ancestor[above];
        }
        self.least[start]
    }
}
