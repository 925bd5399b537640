// Reads the tables that the terminal's views print.

import { rgprof } from "./support.js";

const TEXT_COLUMNS = ["Function", "Location", "Verdict", "Code", "Thread", "State", "Path"];
const BAR = /[█▏▎▍▌▋▊▉░]/g;

/** The paragraphs that a view prints: the load, if any, and then titles, tables and notes. */
export function paragraphs(folder, words) {
  const all = rgprof(folder, words).trimEnd().split("\n\n");
  return { load: /^(Load|States)\b/.test(all[0]) ? all.shift().split("\n") : [], views: all };
}

/** The rows of a view's first table. */
export function table(folder, words) {
  return rowsOf(paragraphs(folder, words).views[1]);
}

/** Each cell by its heading. Numbers end where their headings do. */
export function rowsOf(text) {
  const lines = text.split("\n");
  const headings = [...lines[0].matchAll(/\S+( \S+)*/g)];
  const isText = (heading) =>
    // A line is a number in a listing, and a place where it ends a tree's row.
    heading &&
    (TEXT_COLUMNS.includes(heading[0]) || (heading[0] === "Line" && heading === headings.at(-1)));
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
    // Upwards, a function's own callers and its calling lines hang beside the tree.
    if (/^ +at /.test(row.Function) || (lead && !/[├└] $/.test(lead))) continue;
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
