// The one wait that thread.c needs, as a library for Emscripten's linker.
addToLibrary({
  shoal_browser_sleep__sig: "vd",
  shoal_browser_sleep__async: true,
  shoal_browser_sleep: (milliseconds) =>
    Asyncify.handleSleep((wake) => {
      if (milliseconds >= 1) {
        setTimeout(wake, milliseconds);
        return;
      }
      // A browser stretches short timers to 4 ms, but delivers a message at its next turn.
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => {
        port1.close();
        wake();
      };
      port2.postMessage(null);
    }),
});
