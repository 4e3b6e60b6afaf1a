// Gives the editor's text to the worker, and shows what comes back.
const [source, button, canvas, report] = ["source", "run", "picture", "report"].map((id) =>
  document.getElementById(id),
);
let worker = null;
let running = false;

function show(state, text) {
  running = state === "running";
  button.textContent = running ? "Stop" : "Run";
  document.body.dataset.state = state;
  report.textContent = text;
}

function stop(state, text) {
  worker.terminate();
  worker = null;
  show(state, text);
}

function receive({ data }) {
  const text = [data.report, ...data.printed].join("\n");
  if (data.picture) canvas.getContext("2d").putImageData(data.picture, 0, 0);
  (data.broken ? stop : show)(data.picture ? "done" : "failed", text);
}

function run() {
  if (!worker) {
    worker = new Worker("worker.js", { type: "module" });
    worker.onmessage = receive;
    worker.onerror = () => stop("failed", "The program did not load. Is this the built folder?");
  }
  show("running", "Running…");
  worker.postMessage(source.value);
}

button.onclick = () => (running ? stop("stopped", "Stopped.") : run());
source.onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !running) run();
};

source.value = await (await fetch("kernel.wgsl")).text();
run();
