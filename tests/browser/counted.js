// Writes an x86-64 image without code, and the `gmon.out` that a profiler would make of some stacks.

const [TEXT, FUNCTION_BYTES, BIN_BYTES, HERTZ] = [0x10000, 32, 4, 100];

/** Little-endian numbers, each as `[bytes, value]`. */
function pack(...fields) {
  const bytes = ([size, value]) =>
    Array.from({ length: size }, (_, at) => Math.floor(value / 256 ** at) % 256);
  return Buffer.from(fields.flatMap(bytes));
}

const words = (size, ...values) => pack(...values.map((value) => [size, value]));

function image(names) {
  let strings = "\0.text\0.symtab\0.strtab\0";
  const symbols = names.map((name, at) => {
    const start = strings.length;
    strings += `${name}\0`;
    // A global function in section 1.
    return pack(
      [4, start],
      [2, 0x12],
      [2, 1],
      [8, TEXT + at * FUNCTION_BYTES],
      [8, FUNCTION_BYTES],
    );
  });
  const sections = [
    {
      name: 1,
      type: 1,
      flags: 6,
      address: TEXT,
      bytes: Buffer.alloc(names.length * FUNCTION_BYTES),
    },
    { name: 7, type: 2, link: 3, entry: 24, bytes: Buffer.concat([Buffer.alloc(24), ...symbols]) },
    { name: 15, type: 3, bytes: Buffer.from(strings) },
  ];
  let offset = 64 * (2 + sections.length);
  const headers = sections.map(
    ({ name, type, flags = 0, address = 0, link = 0, entry = 0, bytes }) => {
      const place = words(8, flags, address, offset, bytes.length);
      offset += bytes.length;
      return Buffer.concat([
        words(4, name, type),
        place,
        words(4, link, Number(link > 0)),
        words(8, 1, entry),
      ]);
    },
  );
  const identity = Buffer.from("\x7fELF\x02\x01\x01".padEnd(16, "\0"));
  const header = [
    identity,
    pack([2, 2], [2, 62], [4, 1]),
    words(8, 0, 0, 64),
    words(2, 0, 0, 64, 0, 0, 64, 4, 3),
  ];
  return Buffer.concat([
    ...header,
    Buffer.alloc(64),
    ...headers,
    ...sections.map((it) => it.bytes),
  ]);
}

/**
 * The bytes of the image and of the profile.
 * @param {{stack: string[]}[]} samples Outermost first.
 * @param {(caller: string, callee: string) => number} calls
 */
export function counted(samples, calls = () => 1) {
  const names = [...new Set(samples.flatMap(({ stack }) => stack)), "mcount"];
  const address = (name) => TEXT + names.indexOf(name) * FUNCTION_BYTES;
  const bins = Array((names.length * FUNCTION_BYTES) / BIN_BYTES).fill(0);
  const arcs = new Map();
  for (const { stack } of samples) {
    bins[(address(stack.at(-1)) - TEXT) / BIN_BYTES + 2]++;
    stack.slice(1).forEach((callee, at) => arcs.set(`${stack[at]} ${callee}`, [stack[at], callee]));
  }
  const arc = ([caller, callee]) =>
    pack([1, 1], [8, address(caller) + 16], [8, address(callee) + 8], [4, calls(caller, callee)]);
  const profile = [
    Buffer.from("gmon\x01".padEnd(20, "\0")),
    pack([1, 0], [8, TEXT], [8, TEXT + bins.length * BIN_BYTES], [4, bins.length], [4, HERTZ]),
    Buffer.from(`${"seconds".padEnd(15, "\0")}s`),
    words(2, ...bins),
    ...[...arcs.values()].map(arc),
  ];
  return [image(names), Buffer.concat(profile)];
}
