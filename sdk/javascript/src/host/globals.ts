// Gives the sandbox a `console`, and a `Math.random` whose seed was not fixed by the build.

import runtime from "samovar:plugin/runtime@1.0.0";

/** A value as a person would want to read it. */
export function show(value: unknown): string {
  const isData: boolean = typeof value === "object" && !(value instanceof Error);
  if (!isData) return String(value);
  try {
    return JSON.stringify(value, (_, part: unknown) => (typeof part === "bigint" ? String(part) : part));
  } catch {
    return "[circular]";
  }
}

/** Called as a step is made, since there is no host to call while the project is imported. */
export function connectGlobals(): void {
  const logAt =
    (level: Parameters<typeof runtime.log>[0]) =>
    (...values: unknown[]) =>
      runtime.log(level, values.map(show).join(" ").toWellFormed());
  const [debug, info, warn, error] = [logAt("debug"), logAt("info"), logAt("warn"), logAt("error")];
  Object.assign(globalThis, { console: { debug, log: info, info, warn, error } });

  let words: number[] = [];
  Math.random = () => {
    if (words.length === 0) words = [...new Uint32Array(runtime.random(4096).slice().buffer)];
    const [high, low] = words.splice(-2);
    return ((high >>> 11) * 2 ** 32 + low) / 2 ** 53;
  };
}
