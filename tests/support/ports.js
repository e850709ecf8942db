const usedPorts = new Set();

/**
 * Calls `start` until its server, a `{ port, close }`, has a port that this process has not used before.
 * The system hands ports out again, and a browser still holds what an earlier test stored at that origin.
 */
export async function onUnusedPort(start) {
  for (;;) {
    const server = await start();
    if (!usedPorts.has(server.port)) {
      usedPorts.add(server.port);
      return server;
    }
    await server.close();
  }
}
