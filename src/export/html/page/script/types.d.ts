// What the Rust side writes, and what the views share. Times are in samples, but in a `Change`.

/** An index into `Data.paths`, and a line. */
export type Place = [path: number, line: number];

/** A name, with what it can do without. */
export interface Named {
  name: string;
  /** The function's own word, unless that is the whole name. */
  own?: string;
  /** The longest first. Each still tells it from the names that it is shown with. */
  shorter?: string[];
}

export interface Data {
  version: string;
  machine: string | null;
  profiles: string[];
  /** The main image first. */
  modules: string[];
  rate: number;
  unit: string;
  /** What the costs are, in a word: `time`, or an event such as `cycles`. */
  quantity: string;
  isTime: boolean;
  /** The stacks came with the profile, and were not worked out from counts of calls. */
  hasStacks: boolean;
  /** Why the totals of those stacks are not to be called measured. */
  flaw: string | null;
  /** Some pprof files give only amounts. */
  countsSamples: boolean;
  isFiltered: boolean;
  /** How much of the profile the filters keep, in the terminal's words. */
  kept: string | null;
  minPercent: number;
  findings: Finding[];
  /** Hottest first. A function's id is its index; that of a scope's cycle is -1 - its index. */
  functions: (Named & {
    fullName: string | null;
    /** What `--focus` searches, where that says less than `name`. */
    shortName?: string;
    kind: "function" | "inlined" | "mark";
    /** Which of two that are equally hot comes first. */
    order: number;
    module: number | null;
    address: string;
    size: number;
    place: Place | null;
  })[];
  whole: ScopeData;
  dumps: Dumps | null;
  recording: RecordingData | null;
  code: {
    mostFunctions: number;
    mostBytes: number;
    omitsSource: boolean;
    /** Those that are newer than the image. */
    editedPaths: number[];
    listings: Record<number, Listing | undefined>;
  };
  diff: Comparison | null;
  fastMemory: FastMemory | null;
  tasks: Tasks | null;
  stackUse: StackUse | null;
  paths: string[];
}

export interface Tasks {
  /** The time that the shares are of. */
  length: string;
  /** Each task, then why it waited, then where. The shares are running, ready and blocked. */
  rows: { thread: number; kind: "task" | "reason" | "path"; shares: string[]; text: string }[];
  inversions: string[];
}

export interface StackUse {
  /** One for each of a row's figures. */
  headings: string[];
  rows: {
    /** Null for a stack of interrupts. */
    thread: number | null;
    name: string;
    figures: string[];
    warning: string | null;
    /** The name and the bytes of each frame of the deepest sample, outermost first. */
    frames: [string, number][];
  }[];
  notes: string[];
}

export interface FastMemory {
  /** What the shares are of. */
  busySamples: number;
  /** What the chosen functions take and cover, if there is a budget. */
  summary: string | null;
  remarks: string[];
  /** By samples for each byte. The running totals include all that rank higher. */
  rows: (Named & {
    samples: number;
    bytes: number;
    runningBytes: number;
    runningSamples: number;
    isChosen: boolean;
  })[];
  /** How many more the ranking has. */
  omitted: number;
}

export interface Finding {
  /** The run or the flag of a comparison that it is about. */
  subject: string | null;
  code: string | null;
  isWarning: boolean;
  message: string;
}

export interface Bounds {
  least: number;
  most: number;
}

export interface ScopeData {
  samples: number;
  /** What the filters truly keep. */
  bounds: [least: number, most: number];
  /** Hottest first. */
  rows: [
    id: number,
    self: number,
    total: number,
    least: number,
    most: number,
    calls: number | null,
    cycle: number | null,
  ][];
  /** None for measured stacks, whose graph tells all. */
  edges: Edge[];
  /** The calls that the embedded code makes. */
  outgoing: Outgoing[];
  /** On the functions that have no caller, or only an inferred one. */
  callerNotes: string[];
  /** What folding did to these numbers. */
  notes: string[];
  graph: GraphData;
}

/** The calls of one function from one site, which is a place in the code. */
export type Outgoing = [
  site: number,
  callee: number,
  samples: number,
  least: number,
  most: number,
  calls: number | null,
  sharesCounter: boolean,
];

/** What went through some calls. */
export interface Through extends Bounds {
  samples: number;
  calls: number | null;
  /** The calls are an even part of a count for several sites. */
  sharesCounter?: boolean;
}

export interface Call extends Through {
  callee: number;
}

export type Edge = [
  caller: number | null,
  callee: number,
  calls: number | null,
  isInferred: boolean,
];

/** `Stacks`, in columns. Node 0 is the root, and a node comes after all its callers. */
export interface GraphData {
  /** For each node: the id of its function or cycle, and its own samples. */
  ids: number[];
  own: number[];
  /** The fraction of its time that is not below another node of its function. */
  outermost: number[];
  /** The bounds of its total; none for measured stacks. */
  least: number[];
  most: number[];
  /** Those of its own samples; none unless a filter had to estimate some. */
  ownBounds: [least: number, most: number][];
  /** For each link, by caller: its nodes, and its part of the callee's total. */
  callers: number[];
  callees: number[];
  shares: number[];
}

export interface Dumps {
  axis: string;
  /** Only so many of the hottest functions have cells. */
  mostFunctions: number;
  columns: {
    label: string;
    samples: number;
    cells: [id: number, self: number][];
    /** These two are null if the page had no room. */
    spots: [spot: number, samples: number][] | null;
    scope: ScopeData | null;
  }[];
}

export interface RecordingData {
  /** The terminal's sentences on how busy the cores were. */
  load: string[];
  otherEvents: string | null;
  isOnlyWaiting: boolean;
  threads: Thread[];
  /**
   * For each sample, by time. A spot is a place in the code, or -1. `waits` has 1 for a sample
   * that waits, and is empty if none does.
   */
  samples: Record<"time" | "thread" | "node" | "spot" | "weight" | "waits", number[]>;
  /** For each link of the graph: the site of its call, or -1 if no listing shows that. */
  sites: number[];
}

/** A thread or task, an interrupt's handler, or a core's sleep. */
export interface Thread {
  name: string;
  /** That of its samples while it is on a core. */
  state: "running" | "interrupt" | "idle";
  isThread: boolean;
}

export interface Listing {
  lines: {
    depth: number;
    inlined: { name: string; id: number | null } | null;
    place: Place | null;
    text: string | null;
    samples: number;
  }[];
  instructions: Instruction[];
  caveats: string[];
}

export interface Instruction {
  address: string;
  size: number;
  mnemonic: string;
  operands: string;
  target: string | null;
  /** The function that starts at `target`. */
  callee: number | null;
  samples: number;
  /** Where those come from, if it has any. */
  spots?: [spot: number, fraction: number][];
  /** Where it calls, if it does. */
  sites?: number[];
  sharesBin: boolean;
  line: number;
}

export interface Comparison {
  /** It passed if it has no objections. */
  gate: { flag: string; objections: string[]; doubt: string | null } | null;
  title: string;
  base: string;
  /** What is compared, in a word, and what follows that in a title. */
  quantity: string;
  perUnit: string;
  /** The costs are fractions of the time that the target ran. */
  isLoad: boolean;
  doubts: Finding[];
  whole: Change;
  /** Those beyond noise first. */
  functions: Change[];
  /** The totals that changed beyond noise, the largest change first. */
  totals: Change[];
  /** With measured stacks: those whose total grew, and then those whose total shrank. */
  paths: Change[];
  /** The functions whose calls changed; null if there is nothing to say of calls. */
  byCalls: Change[] | null;
  notes: string[];
}

export interface Change extends Named {
  /** For a path: its functions, the outermost first. */
  steps?: string[];
  id: number | null;
  mark: "new" | "gone" | null;
  before: number;
  after: number;
  growth: number;
  /** The growth as a percentage of the base's total, and the least and most that it can be. */
  percent: number;
  bounds: [number, number];
  noise: number;
  isBeyondNoise: boolean;
  calls: [before: number, after: number];
  callsNoise: number;
  /** Null within noise. */
  moreCalls: number | null;
  /** The inlined functions that did most of it. */
  inlined: Change[];
}

/** A function within a scope. */
export interface Row extends Bounds {
  id: number;
  /** Its place among the rows. */
  rank: number;
  self: number;
  /** Null unless a filter had to estimate the self time. */
  selfBounds: Bounds | null;
  total: number;
  /** Whether the bounds allow another total. */
  isOpen: boolean;
  calls: number | null;
  /** The id of its cycle. */
  cycle: number | null;
}

/** What narrows every view. */
export interface Part {
  /** A column of the dumps. */
  profile: number | null;
  thread: number | null;
  /** Seconds, as `--between` takes them. */
  span: string;
}

/** All that the URL's fragment holds. */
export interface State extends Part {
  view: string;
  /** The span that the timeline is zoomed to. */
  period: string;
  fn: number | null;
  /** The selected call path, the path that the flame graph is zoomed to, and where paths start. */
  path: string;
  zoom: string;
  root: number | null;
  up: boolean;
  /** Indices into the selected function's listing. */
  line: number | null;
  instruction: number | null;
  search: string;
  /** The orders of Functions and of Diff. */
  sort: string;
  diffSort: string;
}

export interface Step {
  label: string;
  to: Partial<State>;
}

export interface View {
  element: HTMLElement;
  /** Takes the keyboard when the view opens. */
  focus: HTMLElement;
  update(state: State): void;
  /** The next step towards the instruction: what the bar offers, and Enter takes. */
  onward(state: State): Step | null;
  keys?: Record<string, () => void>;
}

/** What the timeline draws. Its columns are profiles, or equal lengths of time. */
export interface Chart {
  advice: string;
  /** For each column, as are the lists below. */
  activity: number[];
  /** For each thread: its samples on a core, and those that wait. */
  threads: number[][];
  waiting: number[][];
  /** The same for a function. */
  selfTime(id: number): number[];
  waitingTime?(id: number): number[] | undefined;
  /** The functions that have rows, and the most that any has in a column. */
  functions: number[];
  hottest: number;
  /** `at` counts columns from the left edge. */
  ticks: { at: number; text: string }[];
  hasUprightTicks: boolean;
  name(column: number): string;
  selection(part: Part): [start: number, end: number] | null;
  /** The part that one column stands for. */
  cell(column: number): Partial<Part>;
  drag?(start: number, end: number): Partial<Part>;
  /** For an arrow key, which with Shift `stretches`. */
  move(part: Part, by: number, stretches: boolean): Partial<Part>;
}
