// scripts/lint.sh runs ESLint with this.
const js = require("@eslint/js");
const globals = require("globals");

// What Emscripten gives the code of a library, and what those libraries add to it.
const emscripten =
  "addToLibrary Asyncify HEAPF64 HEAPU32 HEAPU8 stringToUTF8 UTF8ToString shoalObjects shoalWeb";

module.exports = [
  { ignores: ["build/"] },
  js.configs.recommended,
  { files: ["*.cjs", "cmake/**/*.mjs"], languageOptions: { globals: globals.node } },
  { files: ["**/browser/*.js"], languageOptions: { globals: globals.browser } },
  {
    files: ["src/**/*.js"],
    languageOptions: {
      globals: Object.fromEntries(emscripten.split(" ").map((name) => [name, "readonly"])),
    },
  },
];
