#!/usr/bin/env node
// npm's compiler behind the two calls that forge makes of a native one.
const { readFileSync } = require("node:fs");
const solc = require("solc");

if (process.argv.includes("--version")) {
  console.log(`Version: ${solc.version().replace(/\.Emscripten.*/, "")}`);
} else {
  process.stdout.write(solc.compile(readFileSync(0, "utf8")));
}
