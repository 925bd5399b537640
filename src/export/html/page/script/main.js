// Unpacks the report and opens the views that it has data for.

import { empty } from "./parts.js";
import { unpack } from "./report.js";
import { start } from "./shell.js";
import { codeView } from "./views/code.js";
import { diffView } from "./views/diff.js";
import { flameView } from "./views/flame.js";
import { functionsView } from "./views/functions.js";
import { pathsView } from "./views/paths.js";
import { summaryView } from "./views/summary.js";
import { timelineView } from "./views/timeline.js";

const report = await unpack(document.getElementById("report")?.textContent ?? "").catch((error) => {
  const advice =
    "The file is damaged, or the browser is older than 2024. Export it again, or try another browser.";
  document.body.append(empty("This report cannot be read", advice));
  throw error;
});

const hasTimeline = report.data.dumps || report.recording?.hasTime;
start(report, [
  { id: "summary", title: "Summary", create: summaryView },
  ...(hasTimeline ? [{ id: "timeline", title: "Timeline", create: timelineView }] : []),
  { id: "paths", title: "Call paths", create: pathsView },
  { id: "flame", title: "Flame graph", create: flameView },
  { id: "functions", title: "Functions", create: functionsView },
  { id: "code", title: "Code", create: codeView },
  ...(report.data.diff ? [{ id: "diff", title: "Diff", create: diffView }] : []),
]);
