// Makes the hidden symbols of a WebAssembly object local, so that they cannot clash with a
// program's own. objcopy does this for other formats. The flags keep their size, so it works in
// place. The format is in Linking.md of WebAssembly's tool conventions.
import { readFileSync, writeFileSync } from "node:fs";

const [CUSTOM_SECTION, SYMBOL_TABLE] = [0, 8];
const [DATA, SECTION] = [1, 3];
const [WEAK, LOCAL, HIDDEN, UNDEFINED, EXPLICIT_NAME] = [0x1, 0x2, 0x4, 0x10, 0x40];

const path = process.argv[2];
const bytes = readFileSync(path);
let at = 8; // past the magic number and the version

function readNumber() {
  let number = 0;
  for (let scale = 1; ; scale *= 128) {
    number += (bytes[at] & 127) * scale;
    if (bytes[at++] < 128) return number;
  }
}

function readName() {
  const size = readNumber();
  return bytes.toString("utf8", at, (at += size));
}

// Moves into the first section or subsection from here on that is of this kind and has this name.
function enter(kind, name) {
  while (at < bytes.length) {
    const found = bytes[at++];
    const size = readNumber();
    const end = at + size;
    if (found === kind && (!name || readName() === name)) return;
    at = end;
  }
  throw new Error(`${path} has no symbol table`);
}

enter(CUSTOM_SECTION, "linking");
readNumber(); // the version
enter(SYMBOL_TABLE);
for (let count = readNumber(); count > 0; count--) {
  const kind = bytes[at++];
  const flagsAt = at;
  const flags = readNumber();
  const defined = !(flags & UNDEFINED);
  if (defined && flags & HIDDEN && !(flags & WEAK)) bytes[flagsAt] |= LOCAL;
  if (kind === DATA) {
    readName();
    for (let field = 0; defined && field < 3; field++) readNumber();
  } else {
    readNumber();
    if (kind !== SECTION && (defined || flags & EXPLICIT_NAME)) readName();
  }
}
writeFileSync(path, bytes);
