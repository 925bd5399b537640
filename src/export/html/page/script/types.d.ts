// What the Rust side writes, and what the views share. Times are in samples, but in a `Change`.

/** An index into `Data.paths`, and a line. */
export type Place = [path: number, line: number];

export interface Data {
  version: string;
  image: string;
  machine: string;
  profiles: string[];
  rate: number;
  unit: string;
  isFiltered: boolean;
  minPercent: number;
  findings: { code: string; isWarning: boolean; message: string }[];
  /** Hottest first. A function's id is its index. */
  functions: {
    name: string;
    fullName: string | null;
    address: string;
    size: number;
    place: Place | null;
  }[];
  whole: ScopeData;
  timeline: { axis: string; columns: Column[] } | null;
  code: {
    mostFunctions: number;
    mostBytes: number;
    omitsSource: boolean;
    listings: Record<number, Listing | undefined>;
  };
  diff: { whole: Change; functions: Change[]; sigmas: number } | null;
  paths: string[];
}

export interface ScopeData {
  samples: number;
  rows: [id: number, self: number, total: number, calls: number | null][];
  edges: [caller: number | null, callee: number, calls: number, samples: number][];
  cycles: [members: number[], self: number, total: number][];
}

export interface Column {
  label: string;
  samples: number;
  cells: [id: number, self: number][];
  scope: ScopeData | null;
}

export interface Listing {
  lines: {
    depth: number;
    inlined: string | null;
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
  samples: number;
  sharesBin: boolean;
  line: number;
}

export interface Change {
  name: string;
  id: number | null;
  before: number | null;
  after: number | null;
  growth: number;
  percent: number;
  noise: number;
  isBeyondNoise: boolean;
  moreCalls: number | null;
}

/** All that the URL's fragment holds. */
export interface State {
  view: string;
  /** A column of the timeline. */
  profile: number | null;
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
  sort: string;
}

export interface View {
  element: HTMLElement;
  /** Takes the keyboard when the view opens. */
  focus?: HTMLElement;
  update(state: State): void;
  /** The next step towards the instruction. */
  onward?(state: State): { label: string; to: Partial<State> } | null;
  keys?: Record<string, () => void>;
}
