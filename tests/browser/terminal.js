// Reads the tables that the terminal's views print.

import { rgprof } from "./support.js";

const TEXT_COLUMNS = ["Function", "Location", "Verdict", "Code", "Thread"];
const BAR = /[█▏▎▍▌▋▊▉░]/g;

/** The rows of a view's table, each cell by its heading. Numbers end where their headings do. */
export function table(folder, words) {
  const lines = rgprof(folder, words).split("\n\n")[1].split("\n").filter(Boolean);
  const headings = [...lines[0].matchAll(/\S+( \S+)*/g)];
  const isText = (heading) => heading && TEXT_COLUMNS.includes(heading[0]);
  return lines.slice(1).map((line) => {
    const cells = headings.map((heading, at) => {
      const [title, next] = [heading[0], headings[at + 1]];
      if (isText(heading)) {
        const cell = line.slice(heading.index, isText(next) ? next.index : undefined).trimEnd();
        return [title, next && !isText(next) ? cell.split("  ")[0] : cell];
      }
      const before = line.replace(BAR, " ").padEnd(heading.index + title.length);
      return [
        title,
        before
          .slice(0, heading.index + title.length)
          .split("  ")
          .at(-1)
          .trim(),
      ];
    });
    return Object.fromEntries(cells);
  });
}

/** What `--call-paths` or `--callers` prints: each node's cells, by the names from the root to it. */
export function tree(folder, words) {
  const way = [];
  const nodes = new Map();
  for (const row of table(folder, words)) {
    const [, lead, name] = row.Function.match(/^((?:[│├└ ] )*)(.*)/);
    // Upwards, a function's own callers hang beside the tree.
    if (lead && !/[├└] $/.test(lead)) continue;
    way.length = lead.length / 2;
    way.push(name.replace(/^↻ /, ""));
    nodes.set(way.join(" > "), row);
  }
  return nodes;
}

/** A row of the page, named as the terminal names it. */
export function spelt({ name, tags }) {
  const marks = tags.filter((tag) => ["inlined", "inferred"].includes(tag));
  return [name, ...marks.map((tag) => `(${tag})`)].join(" ");
}
