// scripts/lint.sh runs ESLint with this, for its recommended rules.
const { builtinRules } = require("eslint/use-at-your-own-risk");

const recommended = [...builtinRules].filter(([, rule]) => rule.meta.docs.recommended);
const provided = (files, names) => ({
  files: [files],
  languageOptions: { globals: Object.fromEntries(names.split(" ").map((name) => [name, true])) },
});

module.exports = [
  { ignores: ["build/"] },
  { rules: Object.fromEntries(recommended.map(([name]) => [name, "error"])) },
  provided("cmake/*.mjs", "process"),
  provided("**/browser/*.js", "clearTimeout document fetch navigator performance setTimeout"),
  provided("**/browser/*.js", "ImageData MessageChannel onmessage postMessage Worker"),
  provided("**/browser/*.js", "GPUBufferUsage GPUMapMode GPUShaderStage"),
  // What Emscripten gives the code of a library, and what those libraries add to it.
  provided("src/**/*.js", "addToLibrary Asyncify HEAPF64 HEAPU32 HEAPU8 stringToUTF8 UTF8ToString"),
  provided("src/**/*.js", "shoalObjects shoalWeb"),
];
