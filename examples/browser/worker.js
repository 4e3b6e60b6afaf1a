// Runs the C program away from the page, which thus stays alive under a slow kernel.
import createProgram from "./playground.mjs";

const SIZE = 512;
let printed = [];
const loading = createProgram({ print: (line) => printed.push(line) });

async function run(source) {
  const program = await loading;
  // A call that waits for the GPU gives a promise.
  const address = await program.ccall("draw", "number", ["string"], [source], { async: true });
  const report = program.ccall("last_report", "string");
  if (!address) return { report };
  const bytes = program.HEAPU8.subarray(address, address + SIZE * SIZE * 4);
  return { report, picture: new ImageData(new Uint8ClampedArray(bytes), SIZE) };
}

onmessage = async ({ data: source }) => {
  printed = [];
  const result = await run(source).catch((error) => ({ report: String(error), broken: true }));
  postMessage({ ...result, printed });
};
