// Bundles a project with the SDK, and makes a component of the bundle.
//
//     node build.mjs TOOLS PROJECT OUTPUT
//
// TOOLS is a folder whose node_modules holds esbuild and componentize-qjs.

import { writeFile } from "node:fs/promises";
import { createRequire, SourceMap } from "node:module";
import { join, resolve } from "node:path";
import process from "node:process";
import { fileURLToPath, URL } from "node:url";

const [tools, project, output] = process.argv.slice(2).map((path) => resolve(path));
const load = createRequire(join(tools, "index.js"));
const inSdk = (path) => fileURLToPath(new URL(path, import.meta.url));

async function bundle() {
  const { outputFiles } = await load("esbuild").build({
    absWorkingDir: project,
    entryPoints: [inSdk("src/exports/index.ts")],
    alias: { samovar: inSdk("src/index.ts"), "samovar-project": join(project, "plugin") },
    external: ["samovar:plugin/*"],
    bundle: true,
    format: "esm",
    target: "es2024",
    sourcemap: "external",
    outfile: "bundle.js",
    write: false,
  });
  const [map, code] = outputFiles.map((file) => file.text);
  // After the code, so that it moves no line.
  return `${code}\nconst SAMOVAR_LINES = ${JSON.stringify(projectLines(code, map))};\n`;
}

/** For each line of the bundle that came from the project, its `file:line`. */
function projectLines(code, map) {
  const sourceMap = new SourceMap(JSON.parse(map));
  const lines = {};
  for (const [index, line] of code.split("\n").entries()) {
    const { originalSource: file, originalLine } = sourceMap.findEntry(index, line.length);
    if (file && !resolve(project, file).startsWith(inSdk("src/")))
      lines[index + 1] = `${file}:${originalLine + 1}`;
  }
  return lines;
}

try {
  const options = { jsSource: await bundle(), witPath: inSdk("../../wit"), world: "plugin", sync: true };
  await writeFile(output, (await load("componentize-qjs").componentize(options)).component);
} catch (error) {
  // esbuild has printed its own errors, each with its place.
  if (!error.errors) process.stderr.write(`${error.message}\n`);
  process.exitCode = 1;
}
